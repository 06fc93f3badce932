! Heddle spells out assignments to allocatable arrays. Values and bounds must be the runtime's.
! DEFINE: %{flags} = -O2
! DEFINE: %{options} =
! RUN: %same-output
! RUN: heddle-flang -O2 -S -emit-llvm %s -o - | FileCheck %s
module shapes
  implicit none
  type holder
    integer, allocatable :: inner(:)
  end type
contains
  subroutine show(a)
    integer, allocatable, intent(in) :: a(:, :)
    print *, lbound(a), ubound(a), a
  end subroutine

  subroutine assign(to, from)
    integer, allocatable, intent(inout) :: to(:, :)
    integer, intent(in) :: from(-1:, 4:)
    to = from
    call show(to)
  end subroutine

  ! CHECK-LABEL: define {{.*}}Plocal_total(
  ! CHECK-NOT: _FortranAAssign
  ! CHECK: {{^}}}
  integer function local_total(n)
    integer, intent(in) :: n
    integer, allocatable :: work(:)
    integer :: i
    work = [(i, i=1, n)]
    work = work(2:)
    local_total = sum(work)
  end function
end module

program assignment
  use shapes
  implicit none
  integer, allocatable :: a(:, :), b(:, :)
  real, allocatable :: converted(:, :)
  complex(8), allocatable :: z(:)
  logical, allocatable :: flags(:)
  character(:), allocatable :: words(:)
  type(holder), allocatable :: first(:), second(:)
  integer :: i
  allocate (b(0:3, 2:4))
  b(:, :) = reshape([(i, i=1, 12)], [4, 3])
  call assign(a, b)                ! not allocated
  call assign(a, b + 1)            ! the same shape
  call assign(a, b(:, 2:3))        ! another shape
  call assign(a, b(::2, :))        ! with gaps
  call assign(a, b(3:0:-1, :))     ! backwards
  call assign(a, b(1:0, :))        ! empty
  a = b
  call show(a)
  a = a(:, 3:)                     ! a part of itself
  call show(a)
  a = a
  a = 7
  call show(a)
  a = transpose(b)
  call show(a)
  converted = a
  z = [(cmplx(i, -i, 8), i=1, 3)]
  z = [z, z]
  flags = real(z) > 1
  words = ['ab', 'cd']
  words = words//'e'
  first = [holder([1, 2]), holder([3])]
  second = first
  first(1)%inner = 9
  print *, converted, z, flags, words, second(1)%inner, local_total(10)
end program
