# Has Cargo build the library, and gives its files the names that they are installed under.
if(NOT UNIX)
    message(FATAL_ERROR "CMake builds libisorand only on Unix. For the headers alone, pass -DISORAND_LIBRARY=OFF.")
endif()

set(built ${ISORAND_PREBUILT})
set(build_command "")
if(NOT built)
    find_program(ISORAND_CARGO cargo HINTS $ENV{CARGO_HOME}/bin $ENV{HOME}/.cargo/bin)
    if(NOT ISORAND_CARGO)
        message(FATAL_ERROR "libisorand needs Rust's cargo. For the headers alone, pass -DISORAND_LIBRARY=OFF.")
    elseif(CMAKE_CROSSCOMPILING)
        message(FATAL_ERROR "To cross-compile, run `cargo build --release --package isorand-c --target TARGET`, "
                            "and pass its output folder as ISORAND_PREBUILT.")
    endif()
    set(built ${PROJECT_BINARY_DIR}/cargo/release)
    set(build_command COMMAND ${ISORAND_CARGO} build --release --locked --package isorand-c
        --target-dir ${PROJECT_BINARY_DIR}/cargo)
endif()

# build.rs records the same name within the shared library.
set(abi ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
set(shared_link libisorand${CMAKE_SHARED_LIBRARY_SUFFIX})
if(APPLE)
    set(shared_name libisorand.${abi}.dylib)
    set(soname @rpath/${shared_name})
else()
    set(shared_name libisorand.so.${abi})
    set(soname ${shared_name})
endif()
# What Rust's standard library needs.
set(system_libraries pthread m ${CMAKE_DL_LIBS})

set(libraries ${PROJECT_BINARY_DIR}/lib)
file(MAKE_DIRECTORY ${libraries})
add_custom_target(isorand_cargo ALL ${build_command}
    COMMAND ${CMAKE_COMMAND} -E copy_if_different ${built}/libisorand_c.a ${libraries}/libisorand.a
    COMMAND ${CMAKE_COMMAND} -E copy_if_different ${built}/libisorand_c${CMAKE_SHARED_LIBRARY_SUFFIX} ${libraries}/${shared_name}
    COMMAND ${CMAKE_COMMAND} -E create_symlink ${shared_name} ${libraries}/${shared_link}
    BYPRODUCTS ${libraries}/libisorand.a ${libraries}/${shared_name} ${libraries}/${shared_link}
    WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} USES_TERMINAL VERBATIM)

set(library_folder ${libraries})
set(scope GLOBAL)
configure_file(cmake/libraries.cmake.in libraries.cmake @ONLY)
include(${PROJECT_BINARY_DIR}/libraries.cmake)
add_dependencies(isorand::static isorand_cargo)
add_dependencies(isorand::shared isorand_cargo)
