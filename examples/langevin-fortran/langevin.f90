! Particles in a double well, drawn to their common centre and kicked by a heat bath.
!
! A particle's noise is at its tag, and so is its share of each sum. So any number of ranks prints the same bits, and
! they are those of ../langevin-cpp.
!
!     cmake -S examples/langevin-fortran -B build/fortran -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build/fortran
!     mpirun -n 3 build/fortran/langevin
program langevin
    use, intrinsic :: iso_fortran_env, only: int8, int64, real64
    use isorand
    use mpi_f08
    implicit none

    integer(int64), parameter :: particles = 3000, steps = 200
    real(real64), parameter :: temperature = 0.5d0, time_step = 0.02d0, friction = 1, coupling = 0.3d0
    real(real64), parameter :: kept = 1 - friction * time_step, spread = sqrt(temperature * (1 - kept * kept))
    ! Each purpose has a key of its own.
    integer(int64), parameter :: start = 0, bath = 1
    type(isorand_key), parameter :: root = isorand_key(seed=42)

    integer :: rank, ranks
    integer(int64) :: first, tag, step
    integer(int64), allocatable :: tags(:)
    real(real64), allocatable :: x(:), v(:)
    real(real64) :: centre, measured
    type(isorand_key) :: key

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    first = particles * rank / ranks
    allocate (tags, source=[(tag, tag=first, particles * (rank + 1) / ranks - 1)])
    allocate (x(size(tags)), v(size(tags)), source=0d0)
    x(:) = isorand_uniform(isorand_derive(root, start), tags, -1d0, 1d0)

    do step = 0, steps - 1
        centre = mean(x)
        key = isorand_derive(isorand_derive(root, bath), step)
        ! A kick, half a drift, the bath, and the other half.
        v(:) = v + time_step * ((x - (x * x) * x) + coupling * (centre - x))
        x(:) = x + (0.5d0 * time_step) * v
        v(:) = kept * v + isorand_normal(key, tags, 0d0, spread)
        x(:) = x + (0.5d0 * time_step) * v
    end do

    centre = mean(x)
    measured = mean(v * v)
    if (rank == 0) then
        print '(a, 1x, z16.16, 1x, f9.6)', 'centre', transfer(centre, 0_int64), centre
        print '(a, 1x, z16.16, 1x, f9.6)', 'temperature', transfer(measured, 0_int64), measured
    end if
    call MPI_Finalize()

contains

    ! The mean over all ranks of `values`, which belong to this rank's tags.
    real(real64) function mean(values)
        real(real64), intent(in) :: values(:)
        type(isorand_partial) :: own, total
        type(isorand_summary) :: summary
        integer(int8), allocatable :: bytes(:)
        integer :: sizes(ranks), offsets(ranks), n

        call isorand_insert(own, first, values)
        call MPI_Allgather([size(own%bytes)], 1, MPI_INTEGER, sizes, 1, MPI_INTEGER, MPI_COMM_WORLD)
        offsets = [(sum(sizes(:n - 1)), n=1, ranks)]
        allocate (bytes(sum(sizes)))
        call MPI_Allgatherv(own%bytes, size(own%bytes), MPI_BYTE, bytes, sizes, offsets, MPI_BYTE, MPI_COMM_WORLD)

        do n = 1, ranks
            call isorand_merge(total, bytes(offsets(n) + 1:offsets(n) + sizes(n)))
        end do
        call isorand_finish(total, 0_int64, particles, summary)
        mean = summary%mean
    end function
end program
