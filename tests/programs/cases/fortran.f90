! A module procedure, recursion and an external subroutine, under the names that the linker has.
! path: main 1
! path: main;MAIN__ 1
! path: main;MAIN__;report_ 1
! path: main;MAIN__;__series_MOD_factorial 10
! path: main;MAIN__;__series_MOD_factorial;__series_MOD_factorial 10
module series
contains
    recursive integer function factorial(n) result(product)
        integer, intent(in) :: n
        product = 1
        if (n > 1) product = n * factorial(n - 1)
    end function
end module

subroutine report(total)
    integer, intent(in) :: total
    print *, total
end subroutine

program sums
    use series
    integer :: i
    integer, volatile :: total = 0, n = 2
    do i = 1, 10
        total = total + factorial(n)
    end do
    call report(total)
end program
