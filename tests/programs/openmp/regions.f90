! One parallel routine, called from two others with work in the ratio 1 to 3.
module relaxing
  implicit none
contains
  subroutine smooth(rounds, total)
    integer, intent(in) :: rounds
    real(8), intent(inout) :: total
    integer :: i
    !$omp parallel do num_threads(3) reduction(+:total)
    do i = 1, rounds
      total = total + sqrt(real(i, 8))
    end do
  end subroutine

  subroutine setup(total)
    real(8), intent(inout) :: total
    call smooth(30000000, total)
    total = total + 1
  end subroutine

  subroutine solve(total)
    real(8), intent(inout) :: total
    call smooth(90000000, total)
    total = total + 2
  end subroutine
end module

program regions
  use relaxing
  implicit none
  real(8) :: total = 0
  call setup(total)
  call solve(total)
  print *, total > 0
end program
