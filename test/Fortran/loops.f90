! Naming the kernels keeps them from being inlined.
! DEFINE: %{flags} = -O3
! DEFINE: %{options} = -mllvm '-heddle-only=_QMkernels*'
! RUN: %same-output
! RUN: FileCheck %s < stats
! RUN: not grep -E 'serial_[a-z_]* kind=loop parallel=[1-9]' stats
module kernels
  implicit none
  real(8), allocatable :: u(:, :), v(:, :)
  type body
    real(8) :: place(3), pull(3)
  end type
contains
  ! CHECK-DAG: module_arrays{{.*}} kind=loop parallel=1
  subroutine module_arrays()
    integer :: i, j
    do j = 2, size(u, 2) - 1
      do i = 2, size(u, 1) - 1
        v(i, j) = u(i - 1, j) + u(i + 1, j) + u(i, j - 1) + u(i, j + 1)
      end do
    end do
  end subroutine

  ! CHECK-DAG: array_syntax{{.*}} kind=loop parallel=1
  subroutine array_syntax()
    u(:, :) = merge(u + sqrt(abs(v)), u, v > 1)
  end subroutine

  ! Called with unit strides, and with others.
  ! CHECK-DAG: assumed_shape{{.*}} kind=loop parallel=1
  subroutine assumed_shape(a, b)
    real(8), intent(in) :: a(:, :)
    real(8), intent(inout) :: b(:, :)
    integer :: i, j
    do j = 1, size(a, 2)
      do i = 1, size(a, 1)
        b(i, j) = modulo(b(i, j) + a(i, j), 3d0)
      end do
    end do
  end subroutine

  ! CHECK-DAG: local_vector{{.*}} kind=loop parallel=1
  subroutine local_vector(b)
    type(body), intent(inout) :: b(:)
    real(8) :: d(3)
    integer :: i, j
    do i = 1, size(b)
      do j = 1, size(b)
        if (i == j) cycle
        d = b(j)%place - b(i)%place
        b(i)%pull = b(i)%pull + d/norm2(d)
      end do
    end do
  end subroutine

  ! CHECK-DAG: extremes{{.*}} kind=loop parallel=1
  integer function extremes(a)
    real(8), intent(in) :: a(:, :)
    extremes = count(a > 1) + int(1000*maxval(a))
  end function

  ! The assignment could reallocate the array, but a test on entry shows that it will not.
  ! CHECK-DAG: work_array{{.*}} kind=loop parallel=1
  subroutine work_array(a, length)
    real(8), intent(inout) :: a(:, :)
    integer, intent(in) :: length
    real(8), allocatable :: t(:)
    integer :: j
    allocate (t(length))
    do j = 1, size(a, 2)
      t = a(:, j)**2 + 1
      a(:, j) = t/sum(t)
    end do
  end subroutine

  subroutine serial_recurrence(a)
    real(8), intent(inout) :: a(:)
    integer :: i
    do i = 2, size(a)
      a(i) = sin(a(i) + a(i - 1))
    end do
  end subroutine

  ! The vector is left over from an earlier iteration.
  subroutine serial_kept_vector(a)
    real(8), intent(inout) :: a(:)
    real(8) :: d(3)
    integer :: i
    d = 1
    do i = 1, size(a)
      d(1 + mod(int(100*abs(a(i))), 3)) = a(i)
      a(i) = norm2(d)
    end do
  end subroutine
end module

program loops
  use kernels
  implicit none
  type(body), allocatable :: b(:)
  integer :: n, i
  n = 101 + command_argument_count()
  u = reshape([(sin(1d0*i), i=1, n*n)], [n, n])
  v = u
  b = [(body(u(1:3, i), 0), i=1, n)]
  call module_arrays()
  call array_syntax()
  call assumed_shape(u, v)
  call assumed_shape(u(n:1:-1, :), v(:, n:1:-1))
  call assumed_shape(u(::2, ::3), v(::2, ::3))
  call local_vector(b)
  call work_array(v, n)
  call work_array(v, n - 1)
  call serial_recurrence(u(:, 1))
  call serial_kept_vector(u(:, 2))
  print *, extremes(v), norm2(u(n:1:-2, 3)), norm2(u(1:0, 3)), norm2(real(u(4, :)))
  print '(z16)', iparity(transfer(u, [0_8])), iparity(transfer(v, [0_8])), iparity(transfer(b, [0_8]))
end program
