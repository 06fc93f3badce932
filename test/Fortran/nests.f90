! Tiles over arrays of explicit, assumed and deferred shape.
! DEFINE: %{flags} = -O3 -ffp-contract=off
! DEFINE: %{options} = -mllvm '-heddle-only=_QMkernels*' -mllvm -heddle-tiles=always
! RUN: %same-output
! RUN: FileCheck %s < stats
module kernels
  implicit none
  real(8), allocatable :: u(:, :), v(:, :)
contains
  ! CHECK-DAG: explicit_shape{{.*}} kind=nest parallel=1
  subroutine explicit_shape(n, pitch, c, a, b)
    integer, intent(in) :: n, pitch
    real(8) :: c(pitch, *), a(pitch, n), b(0:pitch - 1, n)
    integer :: i, j, k
    do i = 1, n
      do j = 1, n
        do k = 1, n
          c(i, j) = c(i, j) + a(i, k)*b(k - 1, j)
        end do
      end do
    end do
  end subroutine

  ! Tiles need whole columns: the calls with other sections run the original.
  ! CHECK-DAG: assumed_shape{{.*}} kind=nest parallel=2
  subroutine assumed_shape(c, a)
    real(8) :: c(:, :), a(:, :)
    integer :: i, j
    do j = 1, size(c, 2)
      do i = 1, size(c, 1)
        c(i, j) = dot_product(a(:, i), a(:, j))
      end do
    end do
  end subroutine

  ! CHECK-DAG: with_edges{{.*}} kind=nest parallel=1
  subroutine with_edges(now, next, steps)
    real(8) :: now(:, :), next(:, :)
    integer, intent(in) :: steps
    integer :: step, i, j, n
    n = size(now, 1)
    do step = 1, steps
      do j = 2, size(now, 2) - 1
        do i = 2, n - 1
          next(i, j) = (now(i - 1, j) + now(i + 1, j) + now(i, j - 1) + now(i, j + 1))/4
        end do
      end do
      do j = 2, size(now, 2) - 1
        now(2:n - 1, j) = next(2:n - 1, j)
        now(1, j) = now(2, j)
        now(n, j) = now(n - 1, j)
      end do
    end do
  end subroutine

  ! CHECK-DAG: module_arrays{{.*}} kind=nest parallel=1
  subroutine module_arrays(steps)
    integer, intent(in) :: steps
    integer :: step, i, j
    do step = 1, steps
      do j = lbound(u, 2) + 1, ubound(u, 2) - 1
        do i = lbound(u, 1) + 1, ubound(u, 1) - 1
          u(i, j) = (u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1) - v(i, j))/4
        end do
      end do
    end do
  end subroutine

  ! CHECK-DAG: array_syntax{{.*}} kind=nest parallel=1
  subroutine array_syntax(n, a)
    integer, intent(in) :: n
    real(8) :: a(n, n)
    integer :: j, k
    do k = 1, n - 1
      a(k + 1:n, k) = a(k + 1:n, k)/(n + a(k, k))
      do j = k + 1, n
        a(k + 1:n, j) = a(k + 1:n, j) - a(k + 1:n, k)*a(k, j)
      end do
    end do
  end subroutine
end module

program nests
  use kernels
  implicit none
  real(8), allocatable :: w(:, :)
  integer :: n, i
  n = 71 + command_argument_count()
  allocate (u(-3:n - 4, 0:n - 1), v(-3:n - 4, 0:n - 1))
  u(:, :) = reshape([(sin(1d0*i), i=1, n*n)], [n, n])
  v(:, :) = u/3
  w = u/7
  call explicit_shape(n - 2, n, w, u, v)
  call assumed_shape(v, w)
  call assumed_shape(v(:40, ::2), w(3:, :))
  call assumed_shape(v(::2, :), w)
  call with_edges(u, w, n/7)
  call with_edges(u(n - 4:0:-1, :), w, n/7)
  call module_arrays(n/7)
  call array_syntax(n, w)
  print '(z16)', iparity(transfer(u, [0_8])), iparity(transfer(v, [0_8])), iparity(transfer(w, [0_8]))
end program
