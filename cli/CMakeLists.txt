add_executable(fprof_cli
  main.c arguments.c options.c values.c help.c complete.c candidates.c console.c inputs.c
  output_file.c reporting.c launch.c relay.c ticker.c
  commands/convert.c commands/diff.c commands/info.c commands/record.c commands/replay.c
  commands/symbolize.c commands/top.c commands/tree.c commands/view.c)
target_link_libraries(fprof_cli PRIVATE fprof_fmt)
target_compile_definitions(fprof_cli PRIVATE
  FPROF_VERSION="${FPROF_VERSION}" FPROF_BIN_TO_LIB="${FPROF_BIN_TO_LIB}")
set_target_properties(fprof_cli PROPERTIES ${FPROF_OUTPUT_PROPERTIES})
add_dependencies(fprof_cli fprof_shared)
