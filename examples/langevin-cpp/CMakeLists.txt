cmake_minimum_required(VERSION 3.21)
project(langevin LANGUAGES CXX)

find_package(isorand REQUIRED COMPONENTS shared)
set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI REQUIRED)

add_executable(langevin langevin.cpp)
target_compile_features(langevin PRIVATE cxx_std_17)
target_link_libraries(langevin PRIVATE isorand::shared MPI::MPI_CXX)
# isorand's values need no flag, but the example's own arithmetic must round alike in every iteration of a loop.
target_compile_options(langevin PRIVATE $<$<CXX_COMPILER_ID:GNU,Clang,AppleClang>:-ffp-contract=off>)
