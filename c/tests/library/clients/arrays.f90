! The Fortran module's arrays, states, sums and errors. With an argument, it makes a bad call that has no `stat`.
program arrays
    use, intrinsic :: iso_fortran_env, only: int8, int32, int64, real32, real64
    use isorand
    implicit none
    type(isorand_key), parameter :: key = isorand_key(seed=42)
    character(8) :: argument
    real(real32) :: lost
    type(isorand_rng) :: unlucky

    call get_command_argument(1, argument)
    if (argument == 'fill') call isorand_fill_normal(unlucky, lost, 0.0, -1.0)
    if (argument == 'draw') print *, isorand_poisson(key, 0_int64, -1d0)
    call shapes()
    call states()
    call sums()
    call errors()
    print '(a)', 'passed'

contains

    subroutine check(holds, what)
        logical, intent(in) :: holds
        character(*), intent(in) :: what
        if (.not. holds) error stop what
    end subroutine

    logical function same(a, b)
        real(real32), intent(in) :: a(:), b(:)
        same = all(transfer(a, [0_int32]) == transfer(b, [0_int32]))
    end function

    ! An assumed-shape array passes on whatever strides it has.
    subroutine fill_within(rng, out)
        type(isorand_rng), intent(inout) :: rng
        real(real32), intent(inout) :: out(:, :)
        call isorand_fill_normal(rng, out, 0.0, 1.0)
    end subroutine

    subroutine shapes()
        type(isorand_rng) :: rng
        real(real32) :: expected(37), a(3, 4), b(6, 8), c(2, 1, 3, 2), one
        real(real64) :: shares(3, 5)
        integer(int64) :: n

        expected = isorand_normal(key, [(n, n=0, 36)], 0.0, 1.0)
        rng = isorand_rng(key)
        call isorand_fill_normal(rng, a, 0.0, 1.0)
        ! This is element [3, 1] of NumPy's shape (4, 3).
        call check(same([a(2, 4)], [isorand_normal(key, 3_int64 * 3 + 1, 0.0, 1.0)]), 'a(3, n)')
        call isorand_fill_normal(rng, one, 0.0, 1.0)
        call isorand_fill_normal(rng, a(:, 1:0), 0.0, 1.0)
        call isorand_fill_normal(rng, c, 0.0, 1.0)
        b = 0
        call isorand_fill_normal(rng, b(6:1:-2, 1:8:2), 0.0, 1.0)
        call check(same([a, one, c, b(6:1:-2, 1:8:2)], expected), 'any rank')
        call check(count(abs(b) > 0) == 12 .and. rng%position == 37, 'a section')

        b = 0
        rng%position = 0
        call fill_within(rng, b(1:6:2, 2:8:2))
        call check(same([b(1:6:2, 2:8:2)], expected(:12)) .and. count(abs(b) > 0) == 12, 'a passed section')

        call isorand_fill_dirichlet(rng, shares, [1d0, 2d0, 3d0])
        call check(all(abs(sum(shares, 1) - 1) < 1d-12), 'vectors')
    end subroutine

    subroutine states()
        type(isorand_rng) :: rng, restored, children(2)
        integer(int8) :: bytes(isorand_rng_bytes)
        rng = isorand_derive(isorand_rng(isorand_key(42, 7), 5, isorand_threefry4x64), 3_int64)
        call isorand_spawn(rng, children)
        call isorand_save(children(2), bytes)
        call isorand_restore(restored, bytes)
        call isorand_save(rng, bytes)
        print '(a, *(z2.2))', 'parent ', bytes
        call isorand_save(restored, bytes)
        print '(a, *(z2.2))', 'child ', bytes
    end subroutine

    subroutine sums()
        type(isorand_rng) :: rng
        type(isorand_partial) :: here, there
        type(isorand_summary) :: s
        real(real64) :: values(1030)
        integer :: stat
        rng = isorand_rng(key)
        call isorand_fill_normal(rng, values, 0d0, 1d0)
        call isorand_insert(here, 0_int64, values(:700))
        call isorand_insert(there, 700_int64, values(701:))
        call isorand_finish(here, 0_int64, 1030_int64, s, stat)
        call refused(stat, 'index 700 is missing')
        call isorand_merge(here, there%bytes)
        call isorand_merge(here, there%bytes, stat)
        call refused(stat, 'must not overlap')
        call isorand_finish(here, 0_int64, 1030_int64, s)
        print '(a, *(z2.2))', 'partial ', here%bytes
        print '(a, *(z2.2))', 'summary ', transfer([real(s%count, real64), s%sum, s%mean, s%variance, s%min, s%max], [0_int8])
        there%bytes(1) = 0
        call isorand_insert(there, 0_int64, 1d0, stat)
        call refused(stat, 'not a partial result')
    end subroutine

    subroutine errors()
        type(isorand_rng) :: rng
        real(real32) :: a(4)
        integer(int8) :: bytes(isorand_rng_bytes)
        integer :: stat
        a = 7
        bytes = 0
        call isorand_fill_gamma(rng, a(::2), -1.0, 1.0, stat)
        call refused(stat, 'shape must be')
        call isorand_fill_sphere(rng, a, 3_int64, stat)
        call refused(stat, 'count must be a multiple')
        call isorand_restore(rng, bytes, stat)
        call refused(stat, 'saved state')
        call isorand_save(rng, bytes(2:), stat)
        call refused(stat, 'size must be at least')
        call check(same(a, [7.0, 7.0, 7.0, 7.0]) .and. rng%position == 0, 'nothing changes')
        call isorand_fill_gamma(rng, a, 1.0, 1.0, stat)
        call check(stat == isorand_ok, 'success')
    end subroutine

    subroutine refused(stat, message)
        integer, intent(in) :: stat
        character(*), intent(in) :: message
        call check(stat == isorand_bad_value .and. index(isorand_last_error(), message) > 0, message)
    end subroutine
end program
