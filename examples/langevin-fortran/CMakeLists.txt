cmake_minimum_required(VERSION 3.21)
project(langevin LANGUAGES Fortran)

find_package(isorand REQUIRED COMPONENTS fortran)
find_package(MPI REQUIRED)

add_executable(langevin langevin.f90)
target_link_libraries(langevin PRIVATE isorand::fortran MPI::MPI_Fortran)
# isorand's values need no flag, but the example's own arithmetic must round alike in every iteration of a loop.
target_compile_options(langevin PRIVATE $<$<Fortran_COMPILER_ID:GNU>:-ffp-contract=off>)
