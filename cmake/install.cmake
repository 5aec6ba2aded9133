# What cmake --install puts where.

install(TARGETS fprof_runtime fprof_shared fprof_static EXPORT fprof-targets
  INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(FILES "${FPROF_BUILD_LIBDIR}/libfprof.so" "${FPROF_BUILD_LIBDIR}/libfprof_anchor.o"
  TYPE LIB)
if(TARGET fprof_hooks_object)
  # The object that defines gcc's hooks after inlining, as fprof::hooks.
  add_library(fprof_gcc_hooks INTERFACE)
  cmake_path(APPEND installed_hooks $<INSTALL_PREFIX> "${CMAKE_INSTALL_LIBDIR}" libfprof_hooks.o)
  target_link_libraries(fprof_gcc_hooks INTERFACE
    "$<BUILD_INTERFACE:$<TARGET_OBJECTS:fprof_hooks_object>>"
    "$<INSTALL_INTERFACE:${installed_hooks}>")
  add_dependencies(fprof_gcc_hooks fprof_hooks_object)
  set_target_properties(fprof_gcc_hooks PROPERTIES EXPORT_NAME hooks)
  add_library(fprof::hooks ALIAS fprof_gcc_hooks)
  install(TARGETS fprof_gcc_hooks EXPORT fprof-targets)
  install(FILES "${FPROF_BUILD_LIBDIR}/libfprof_hooks.o" TYPE LIB)
endif()
install(FILES libraw/runtime/fprof.h TYPE INCLUDE)
install(FILES docs/man/fprof.3 DESTINATION "${CMAKE_INSTALL_MANDIR}/man3")

get_target_property(static_link_flags fprof_static INTERFACE_LINK_OPTIONS)
list(JOIN static_link_flags " " static_link_flags)
configure_file(cmake/fprof.pc.in "${FPROF_BUILD_LIBDIR}/pkgconfig/fprof.pc" @ONLY)
install(DIRECTORY "${FPROF_BUILD_LIBDIR}/pkgconfig" TYPE LIB)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(fprof-config-version.cmake
  VERSION ${FPROF_VERSION} COMPATIBILITY SameMajorVersion)
install(EXPORT fprof-targets NAMESPACE fprof:: DESTINATION "${CMAKE_INSTALL_LIBDIR}/cmake/fprof")
install(FILES cmake/fprof-config.cmake cmake/fprof-instrument.cmake
  "${PROJECT_BINARY_DIR}/fprof-config-version.cmake"
  DESTINATION "${CMAKE_INSTALL_LIBDIR}/cmake/fprof")

if(FPROF_RUNTIME_ONLY)
  return()
endif()

install(TARGETS fprof_cli)
install(DIRECTORY "${FPROF_BUILD_LIBDIR}/fprof" TYPE LIB)

install(FILES docs/man/fprof.1 DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES completions/fprof.bash RENAME fprof
  DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions")
install(FILES completions/fprof.fish
  DESTINATION "${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d")
# Under /usr, Debian's zsh looks only in the second.
foreach(folder site-functions vendor-completions)
  install(FILES completions/_fprof DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/${folder}")
endforeach()
