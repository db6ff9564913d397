program leak
  implicit none
  real(8), pointer :: lost(:)
  real(8), allocatable :: field(:)
  integer :: i
  do i = 1, 30
    allocate(lost(125))
    call random_number(lost)
  end do
  allocate(field(100000))
  call random_number(field)
  print *, sum(field) + sum(lost) > 0
  deallocate(field)
end program leak
