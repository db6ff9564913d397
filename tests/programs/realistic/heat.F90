! Heat spreading through a plate, with OpenMP. The line marked SLOW works out the same power in
! every step; -DFIXED looks it up instead. The argument is the number of steps.
module plate
    implicit none
    integer, parameter :: n = 400
    real(8) :: heat(n, n), next(n, n), density(n, n), conductivity(n, n)
contains
    subroutine prepare()
        integer :: i, j
        do j = 1, n
            do i = 1, n
                density(i, j) = 0.5d0 + 0.4d0 * sin(0.01d0 * i * j)
            end do
        end do
        conductivity = density**1.7d0
        heat = 0
        heat(:, 1) = 100
        next = heat
    end subroutine

    subroutine relax()
        integer :: i, j
        real(8) :: k, around
        !$omp parallel do private(i, k, around)
        do j = 2, n - 1
            do i = 2, n - 1
#ifdef FIXED
                k = conductivity(i, j)
#else
                k = density(i, j)**1.7d0 ! SLOW
#endif
                around = heat(i - 1, j) + heat(i + 1, j) + heat(i, j - 1) + heat(i, j + 1)
                next(i, j) = heat(i, j) + 0.25d0 * k * (around - 4 * heat(i, j))
            end do
        end do
        !$omp end parallel do
        heat = next
    end subroutine
end module

program simulate
    use plate
    implicit none
    integer :: step, steps = 300
    character(16) :: argument
    if (command_argument_count() > 0) then
        call get_command_argument(1, argument)
        read (argument, *) steps
    end if
    call prepare()
    do step = 1, steps
        call relax()
    end do
    print '(f12.3)', sum(heat)
end program
