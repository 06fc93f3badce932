! tsunami.f90, with loops in place of the array statements.
module basin
  implicit none
  integer :: n
  real(8), allocatable :: height(:, :), east(:, :), north(:, :), depth(:, :)
  real(8), parameter :: gravity = 9.81d0, ratio = 1d-3
contains
  subroutine fill(cells)
    integer, intent(in) :: cells
    integer :: i, j
    n = cells
    allocate (height(n, n), east(0:n, n), north(n, 0:n), depth(n, n))
    east = 0
    north = 0
    do j = 1, n
      do i = 1, n
        depth(i, j) = 40 + 20*sin(i*0.03d0)*cos(j*0.02d0)
        height(i, j) = exp(-((i - n/3)**2 + (j - n/2)**2)/200d0)
      end do
    end do
  end subroutine

  subroutine step()
    integer :: j
    !$omp do
    do j = 1, n
      east(1:n - 1, j) = east(1:n - 1, j) - ratio*gravity*sqrt(depth(2:, j)*depth(:n - 1, j)) &
                         *(height(2:, j) - height(:n - 1, j))
    end do
    !$omp end do nowait
    !$omp do
    do j = 1, n - 1
      north(:, j) = north(:, j) - ratio*gravity*sqrt(depth(:, j + 1)*depth(:, j)) &
                    *(height(:, j + 1) - height(:, j))
    end do
    !$omp do
    do j = 1, n
      height(:, j) = height(:, j) - ratio*(east(1:, j) - east(:n - 1, j) + north(:, j) - north(:, j - 1))
    end do
  end subroutine
end module

program tsunami
  use basin
  implicit none
  integer :: t
  call fill(300 + command_argument_count())
  !$omp parallel private(t)
  do t = 1, 1500
    call step()
  end do
  !$omp end parallel
  print '(z16)', iparity(transfer(height, [0_8]))
end program
