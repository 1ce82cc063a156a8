include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/slabio)
install(TARGETS slabio EXPORT slabio-targets)
install(TARGETS slabio_cli)
install(DIRECTORY include/slabio TYPE INCLUDE)
install(EXPORT slabio-targets NAMESPACE slabio:: DESTINATION ${package_dir})

configure_package_config_file(cmake/slabio-config.cmake.in slabio-config.cmake INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(slabio-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/slabio-config.cmake ${PROJECT_BINARY_DIR}/slabio-config-version.cmake
        DESTINATION ${package_dir})

file(RELATIVE_PATH pc_to_prefix /prefix/${CMAKE_INSTALL_LIBDIR}/pkgconfig /prefix)
configure_file(cmake/slabio.pc.in slabio.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/slabio.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
