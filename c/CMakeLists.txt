# isorand for C, C++, CUDA and Fortran. docs/c-library.md lists the targets and the options.
cmake_minimum_required(VERSION 3.21)

file(STRINGS ../Cargo.toml version REGEX "^version = " LIMIT_COUNT 1)
string(REGEX MATCH "[0-9.]+" version "${version}")
project(isorand VERSION ${version} DESCRIPTION "Random numbers that are the same bits on every device" LANGUAGES C)

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

option(ISORAND_LIBRARY "Build libisorand, which needs Rust. Without it there are only the headers." ${PROJECT_IS_TOP_LEVEL})
option(ISORAND_INSTALL "Add the rules that install isorand" ${PROJECT_IS_TOP_LEVEL})
set(ISORAND_PREBUILT "" CACHE PATH "A folder in which Cargo has already built the package isorand-c")

add_library(isorand_headers INTERFACE)
add_library(isorand::headers ALIAS isorand_headers)
set_target_properties(isorand_headers PROPERTIES EXPORT_NAME headers)
target_include_directories(isorand_headers INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# draw.h calls fma and sqrt.
if(UNIX)
    target_link_libraries(isorand_headers INTERFACE m)
endif()

if(ISORAND_LIBRARY)
    include(cmake/library.cmake)
    include(CheckLanguage)
    check_language(Fortran)
    if(CMAKE_Fortran_COMPILER)
        set(has_fortran ON)
    endif()
    option(ISORAND_FORTRAN "Build the Fortran module" ${has_fortran})
endif()

if(ISORAND_LIBRARY AND ISORAND_FORTRAN)
    enable_language(Fortran)
    add_library(isorand_fortran STATIC fortran/isorand.f90)
    add_library(isorand::fortran ALIAS isorand_fortran)
    set_target_properties(isorand_fortran PROPERTIES
        EXPORT_NAME fortran Fortran_MODULE_DIRECTORY ${PROJECT_BINARY_DIR}/modules POSITION_INDEPENDENT_CODE ON)
    target_include_directories(isorand_fortran INTERFACE
        $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/modules> $<INSTALL_INTERFACE:${CMAKE_INSTALL_LIBDIR}/isorand>)
    target_link_libraries(isorand_fortran PUBLIC isorand::shared)
endif()

if(ISORAND_INSTALL)
    include(cmake/install.cmake)
endif()
