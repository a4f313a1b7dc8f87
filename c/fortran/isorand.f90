! isorand: random numbers that are the same bits on every device.
!
!     type(isorand_rng) :: rng
!     real :: a(3, 1000)
!     rng = isorand_rng(isorand_key(seed=42))
!     call isorand_fill_normal(rng, a, 0.0, 1.0)
!     a(1, :) = isorand_normal(isorand_derive(rng%key, step), tags, 0.0, 1.0)
!
! An array's stream is its order in memory. Positions and drawn indices count from 0, and an unsigned integer is the
! signed one with the same bits. A failure sets `stat` if that is present, and otherwise stops with its message.
module isorand
    use, intrinsic :: iso_c_binding
    implicit none (type, external)
    private

    public :: isorand_derive, isorand_spawn, isorand_save, isorand_restore, isorand_last_error
    public :: isorand_insert, isorand_merge, isorand_finish

    ! The types isorand_key, isorand_rng and isorand_summary, the statuses, and the constants isorand_philox4x32,
    ! isorand_threefry4x64 and isorand_rng_bytes, as in isorand.h. It also names each distribution's fill and draw.
    include 'declarations.inc'

    ! The sum of the values at some indices, which does not depend on how they were divided. It starts empty.
    type, public :: isorand_partial
        ! Its saved form, to send or to store. It is allocated by the first insert or merge, even of no values.
        integer(c_int8_t), allocatable :: bytes(:)
    end type

    ! The child of this number. That of a generator is at position 0.
    interface isorand_derive
        module procedure derive_key, derive_rng
    end interface

contains

    elemental function derive_key(key, index) result(child)
        type(isorand_key), intent(in) :: key
        integer(c_int64_t), intent(in) :: index
        type(isorand_key) :: child
        child = c_fortran_derive(key, index)
    end function

    elemental function derive_rng(rng, index) result(child)
        type(isorand_rng), intent(in) :: rng
        integer(c_int64_t), intent(in) :: index
        type(isorand_rng) :: child
        child = isorand_rng(derive_key(rng%key, index), 0, rng%generator)
    end function

    ! Makes generators that are independent of `rng` and of each other. Each takes one position.
    subroutine isorand_spawn(rng, children, stat)
        type(isorand_rng), intent(inout) :: rng
        type(isorand_rng), contiguous, target, intent(inout) :: children(:)
        integer, optional, intent(out) :: stat
        call report(c_rng_spawn(rng, address(children), count_of(children)), stat)
    end subroutine

    ! Writes a checkpoint of isorand_rng_bytes bytes, which Rust, Python and C read too.
    subroutine isorand_save(rng, bytes, stat)
        type(isorand_rng), intent(in) :: rng
        integer(c_int8_t), contiguous, target, intent(inout) :: bytes(:)
        integer, optional, intent(out) :: stat
        call report(c_rng_save(rng, address(bytes), count_of(bytes)), stat)
    end subroutine

    subroutine isorand_restore(rng, bytes, stat)
        type(isorand_rng), intent(inout) :: rng
        integer(c_int8_t), contiguous, target, intent(in) :: bytes(:)
        integer, optional, intent(out) :: stat
        call report(c_rng_restore(rng, address(bytes), count_of(bytes)), stat)
    end subroutine

    ! Takes in `values`, at the indices from `start` on.
    subroutine isorand_insert(partial, start, values, stat)
        type(isorand_partial), intent(inout) :: partial
        integer(c_int64_t), intent(in) :: start
        real(c_double), contiguous, target, intent(in) :: values(..)
        integer, optional, intent(out) :: stat
        type(c_ptr) :: handle
        integer(c_int) :: status
        call load(partial, handle, status)
        if (status == isorand_ok) status = c_partial_insert(handle, start, address(values), count_of(values))
        call store(partial, handle, status)
        call report(status, stat)
    end subroutine

    ! Takes in the `bytes` of another sum.
    subroutine isorand_merge(partial, bytes, stat)
        type(isorand_partial), intent(inout) :: partial
        integer(c_int8_t), contiguous, target, intent(in) :: bytes(:)
        integer, optional, intent(out) :: stat
        type(c_ptr) :: handle
        integer(c_int) :: status
        call load(partial, handle, status)
        if (status == isorand_ok) status = c_partial_merge(handle, address(bytes), count_of(bytes))
        call store(partial, handle, status)
        call report(status, stat)
    end subroutine

    ! Gives the result. The sum must have exactly the `count` indices from `start` on.
    subroutine isorand_finish(partial, start, count, summary, stat)
        type(isorand_partial), intent(in) :: partial
        integer(c_int64_t), intent(in) :: start, count
        type(isorand_summary), intent(inout) :: summary
        integer, optional, intent(out) :: stat
        type(c_ptr) :: handle
        integer(c_int) :: status
        call load(partial, handle, status)
        if (status == isorand_ok) status = c_partial_finish(handle, start, count, summary)
        call c_partial_free(handle)
        call report(status, stat)
    end subroutine

    ! The message of this thread's last failure.
    pure function isorand_last_error() result(message)
        character(:), allocatable :: message
        character(1024, c_char) :: text
        text = ''
        call c_fortran_last_error(text, len(text, c_size_t))
        message = trim(text)
    end function

    ! Makes the library's form of `partial`, which the caller frees.
    subroutine load(partial, handle, status)
        type(isorand_partial), target, intent(in) :: partial
        type(c_ptr), intent(out) :: handle
        integer(c_int), intent(out) :: status
        handle = c_null_ptr
        status = c_partial_new(handle)
        if (status /= isorand_ok .or. .not. allocated(partial%bytes)) return
        status = c_partial_merge(handle, address(partial%bytes), count_of(partial%bytes))
    end subroutine

    ! Saves `handle` in `partial` unless a step has failed, and frees it.
    subroutine store(partial, handle, status)
        type(isorand_partial), intent(inout) :: partial
        type(c_ptr), intent(in) :: handle
        integer(c_int), intent(inout) :: status
        integer(c_int8_t), allocatable, target :: bytes(:)
        integer(c_size_t) :: needed
        needed = 0
        if (status == isorand_ok) status = c_partial_save(handle, c_null_ptr, 0_c_size_t, needed)
        allocate (bytes(needed))
        if (status == isorand_ok) status = c_partial_save(handle, address(bytes), count_of(bytes), needed)
        if (status == isorand_ok) call move_alloc(bytes, partial%bytes)
        call c_partial_free(handle)
    end subroutine

    pure subroutine report(status, stat)
        integer(c_int), intent(in) :: status
        integer, optional, intent(out) :: stat
        character(:), allocatable :: message
        if (present(stat)) then
            stat = status
        else if (status /= isorand_ok) then
            message = 'isorand: ' // isorand_last_error()
            error stop message
        end if
    end subroutine

    ! The address of a contiguous array. An empty one has none.
    type(c_ptr) function address(array)
        type(*), target, intent(in) :: array(..)
        address = c_null_ptr
        if (count_of(array) /= 0) address = c_loc(array)
    end function

    ! The number of elements. That of an assumed-size array is negative, which the library refuses.
    integer(c_size_t) function count_of(array)
        type(*), intent(in) :: array(..)
        count_of = size(array, kind=c_size_t)
    end function

    include 'procedures.inc'
end module
