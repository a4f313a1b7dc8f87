# The installed files name each other by relative paths, so that the prefix may be moved.
set(package ${CMAKE_INSTALL_LIBDIR}/cmake/isorand)
set(pkgconfig ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(DIRECTORY include/isorand TYPE INCLUDE)
install(FILES ../LICENSE-APACHE ../LICENSE-MIT ../shared/LICENSE-JOE-KUO TYPE DOC)
install(TARGETS isorand_headers EXPORT isorand-headers)
install(EXPORT isorand-headers NAMESPACE isorand:: DESTINATION ${package})

configure_package_config_file(cmake/isorand-config.cmake.in isorand-config.cmake INSTALL_DESTINATION ${package})
write_basic_package_version_file(isorand-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/isorand-config.cmake ${PROJECT_BINARY_DIR}/isorand-config-version.cmake
    DESTINATION ${package})

set(pc_libraries -lm)
set(pc_private "")
if(ISORAND_LIBRARY)
    install(FILES ${libraries}/libisorand.a ${libraries}/${shared_link} TYPE LIB)
    install(PROGRAMS ${libraries}/${shared_name} TYPE LIB)

    set(library_folder "\${CMAKE_CURRENT_LIST_DIR}/../..")
    set(scope "")
    configure_file(cmake/libraries.cmake.in isorand-libraries.cmake @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/isorand-libraries.cmake DESTINATION ${package})

    set(pc_libraries "-L\${libdir} -lisorand -lm")
    list(JOIN system_libraries " -l" pc_private)
    string(PREPEND pc_private -l)
endif()

file(RELATIVE_PATH to_includes ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/isorand.pc.in isorand.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/isorand.pc DESTINATION ${pkgconfig})

if(TARGET isorand_fortran)
    install(TARGETS isorand_fortran EXPORT isorand-fortran)
    install(EXPORT isorand-fortran NAMESPACE isorand:: DESTINATION ${package})
    # Only the compiler that made a module can read it, so it is kept out of the headers' folder.
    install(FILES ${PROJECT_BINARY_DIR}/modules/isorand.mod DESTINATION ${CMAKE_INSTALL_LIBDIR}/isorand)
    configure_file(cmake/isorand-fortran.pc.in isorand-fortran.pc @ONLY)
    install(FILES ${PROJECT_BINARY_DIR}/isorand-fortran.pc DESTINATION ${pkgconfig})
endif()
