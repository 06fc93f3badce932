! Engineering: Jacobi iteration on a plate, with boundaries that mirror it, in
! arrays of assumed shape.
module plates
  implicit none
contains
  subroutine iterate(u, next, steps)
    real(8), intent(inout) :: u(:, :), next(:, :)
    integer, intent(in) :: steps
    integer :: step, i, j, n, m
    n = size(u, 1)
    m = size(u, 2)
    do step = 1, steps
      do j = 2, m - 1
        do i = 2, n - 1
          next(i, j) = 0.25d0 * (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1))
        end do
      end do
      do j = 2, m - 1
        do i = 2, n - 1
          u(i, j) = next(i, j)
        end do
        u(1, j) = u(2, j)
        u(n, j) = u(n - 1, j)
      end do
    end do
  end subroutine
end module

program plate
  use plates
  implicit none
  real(8), allocatable :: u(:, :), next(:, :)
  integer :: i, j, n
  n = 1000 + command_argument_count()
  allocate (u(n, n), next(n, n))
  do j = 1, n
    do i = 1, n
      u(i, j) = mod(7 * i + 3 * j, 19)
    end do
  end do
  call iterate(u, next, 200)
  print '(z16)', iparity(transfer(u, 0_8, n * n))
end program
