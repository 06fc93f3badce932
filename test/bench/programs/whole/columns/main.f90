! Weather: each column of the atmosphere is handed to a procedure in another file.
program columns
  use physics
  implicit none
  real(8), allocatable :: temperature(:, :), humidity(:, :), sunlight(:)
  integer :: n, levels, i, k, t
  n = 2000 + command_argument_count()
  levels = 60 + command_argument_count()
  allocate (temperature(levels, n), humidity(levels, n), sunlight(n))
  do i = 1, n
    sunlight(i) = 300 + 100*cos(i*0.01d0)
    do k = 1, levels
      temperature(k, i) = 290 - k
      humidity(k, i) = (1 + mod(i, 7))/(10d0 + k)
    end do
  end do
  do t = 1, 20
    !$omp parallel do schedule(dynamic, 16)
    do i = 1, n
      call radiate(temperature(:, i), humidity(:, i), sunlight(i))
    end do
  end do
  print '(z16)', iparity(transfer(temperature, [0_8]))
end program
