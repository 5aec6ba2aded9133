fprof_sources(sources .)
add_executable(fprof_cli ${sources})
target_link_libraries(fprof_cli PRIVATE fprof_fmt)
target_compile_definitions(fprof_cli PRIVATE
  FPROF_VERSION="${FPROF_VERSION}" FPROF_BIN_TO_LIB="${FPROF_BIN_TO_LIB}")
set_target_properties(fprof_cli PROPERTIES ${FPROF_OUTPUT_PROPERTIES})
add_dependencies(fprof_cli fprof_shared)
