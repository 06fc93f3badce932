module physics
  implicit none
  real(8), parameter :: stefan = 5.67d-8
  integer :: bands = 12
contains
  ! Heats one column of air by grey radiation in several bands.
  subroutine radiate(temperature, humidity, sunlight)
    real(8), intent(inout) :: temperature(:)
    real(8), intent(in) :: humidity(:), sunlight
    real(8) :: up(0:size(temperature)), down(0:size(temperature)), passes(size(temperature))
    real(8) :: heating(size(temperature))
    integer :: band, k, top
    top = size(temperature)
    heating = 0
    do band = 1, bands
      passes = exp(-humidity*band*0.1d0)
      up(0) = sunlight
      do k = 1, top
        up(k) = up(k - 1)*passes(k) + (1 - passes(k))*stefan*temperature(k)**4
      end do
      down(top) = 0
      do k = top, 1, -1
        down(k - 1) = down(k)*passes(k) + (1 - passes(k))*stefan*temperature(k)**4
      end do
      heating = heating + (up(:top - 1) - up(1:)) + (down(1:) - down(:top - 1))
    end do
    temperature = temperature + 1d-3*heating
  end subroutine
end module
