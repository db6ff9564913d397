! A module procedure, an external one, and one contained in the program.
module heat
contains
    subroutine relax(grid)
        real :: grid(:)
        grid(2:) = (grid(2:) + grid(:size(grid) - 1)) / 2
    end subroutine
end module

subroutine warm(cell)
    real :: cell
    cell = cell + 1
end subroutine

program plate
    use heat
    real :: grid(100)
    call random_number(grid)
    call warm(grid(1))
    call relax(grid)
    call show()
contains
    subroutine show()
        print *, sum(grid)
    end subroutine
end program
