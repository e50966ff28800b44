include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/itemsim)
get_target_property(ITEMSIM_LIBRARY_TYPE itemsim TYPE)
set_target_properties(itemsim PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
if(BUILD_SHARED_LIBS)
  set_target_properties(itemsim_cli PROPERTIES INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
endif()

install(TARGETS itemsim EXPORT itemsim)
install(TARGETS itemsim_cli)
install(DIRECTORY include/itemsim TYPE INCLUDE)
install(EXPORT itemsim NAMESPACE itemsim:: FILE itemsim-targets.cmake DESTINATION ${package_dir})
configure_package_config_file(cmake/itemsim-config.cmake.in itemsim-config.cmake INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(itemsim-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/itemsim-config.cmake ${PROJECT_BINARY_DIR}/itemsim-config-version.cmake
  cmake/itemsim-gzip.cmake DESTINATION ${package_dir})
