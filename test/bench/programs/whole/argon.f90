! Chemistry: molecular dynamics, with assumed-shape arrays, pure functions and intrinsics.
module dynamics
  implicit none
contains
  pure function nearest_image(d, box) result(image)
    real(8), intent(in) :: d(3), box
    real(8) :: image(3)
    image = d - box*anint(d/box)
  end function

  pure real(8) function repulsion(r)
    real(8), intent(in) :: r
    repulsion = 24*(2/r**14 - 1/r**8)
  end function

  subroutine find_forces(position, force, box)
    real(8), intent(in) :: position(:, :), box
    real(8), intent(out) :: force(:, :)
    real(8) :: d(3)
    integer :: i, j
    !$omp parallel do private(d) schedule(dynamic, 8)
    do i = 1, size(position, 2)
      force(:, i) = 0
      do j = 1, size(position, 2)
        if (j == i) cycle
        d = nearest_image(position(:, i) - position(:, j), box)
        force(:, i) = force(:, i) + repulsion(norm2(d))*d
      end do
    end do
  end subroutine
end module

program argon
  use dynamics
  implicit none
  real(8), allocatable :: position(:, :), velocity(:, :), force(:, :)
  real(8) :: box
  integer :: side, n, i, t
  side = 9 + command_argument_count()
  n = side**3
  box = 1.2d0*side
  allocate (position(3, n), velocity(3, n), force(3, n))
  do i = 1, n
    position(:, i) = 1.2d0*[mod(i, side), mod(i/side, side), mod(i/side**2, side)]
    velocity(:, i) = sin([1d0, 2d0, 3d0]*i)
  end do
  do t = 1, 8
    call find_forces(position, force, box)
    velocity = velocity + 2d-3*force
    position = modulo(position + 2d-3*velocity, box)
  end do
  print '(z16)', iparity(transfer(position, [0_8]))
end program
