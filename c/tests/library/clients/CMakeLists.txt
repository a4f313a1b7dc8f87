cmake_minimum_required(VERSION 3.21)
project(clients LANGUAGES C CXX Fortran)

find_package(isorand 0.2 REQUIRED COMPONENTS headers static shared fortran)

set(CMAKE_C_STANDARD 99)
set(CMAKE_CXX_STANDARD 17)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_CXX_EXTENSIONS OFF)
# Otherwise the compilers would not warn of anything in the installed headers.
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON)
add_compile_options(-g -Wall -Wextra -Werror -pedantic
    "$<$<COMPILE_LANGUAGE:C,CXX>:-Wshadow>" "$<$<COMPILE_LANGUAGE:Fortran>:-std=f2018;-fcheck=bounds>")

function(client source library)
    cmake_path(GET source STEM name)
    add_executable(${name} ${source})
    target_link_libraries(${name} PRIVATE isorand::${library} ${ARGN})
endfunction()

# When the whole workspace is tested, the static library also has cust, whose unused functions name the driver's.
client(values.c static -Wl,--gc-sections)
client(refusals.c shared pthread)
client(gpu.c shared ${CMAKE_DL_LIBS})
client(classes.cpp shared)
client(arrays.f90 fortran)
