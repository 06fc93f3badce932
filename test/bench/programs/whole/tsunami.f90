! Oceanography: the shallow-water equations, in array syntax on a module's allocatable arrays.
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
    east(1:n - 1, :) = east(1:n - 1, :) - ratio*gravity*sqrt(depth(2:, :)*depth(:n - 1, :)) &
                       *(height(2:, :) - height(:n - 1, :))
    north(:, 1:n - 1) = north(:, 1:n - 1) - ratio*gravity*sqrt(depth(:, 2:)*depth(:, :n - 1)) &
                        *(height(:, 2:) - height(:, :n - 1))
    height(:, :) = height - ratio*(east(1:, :) - east(:n - 1, :) + north(:, 1:) - north(:, :n - 1))
  end subroutine
end module

program tsunami
  use basin
  implicit none
  integer :: t
  call fill(300 + command_argument_count())
  do t = 1, 1500
    call step()
  end do
  print '(z16)', iparity(transfer(height, [0_8]))
end program
