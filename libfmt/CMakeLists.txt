fprof_require(elf elf gelf.h libelf-dev)
fprof_require(dw dw elfutils/libdwfl.h libdw-dev)
fprof_require(iberty iberty libiberty/demangle.h libiberty-dev)
fprof_require(z z zlib.h zlib1g-dev)

fprof_sources(sources .)
add_library(fprof_fmt STATIC ${sources})
target_link_libraries(fprof_fmt PUBLIC fprof_raw fprof_dw fprof_elf fprof_iberty fprof_z)

set(script "${CMAKE_CURRENT_SOURCE_DIR}/writers/export/flamegraph.js")
set_source_files_properties(writers/export/flamegraph.c PROPERTIES
  COMPILE_DEFINITIONS "FLAMEGRAPH_SCRIPT=\"${script}\"" OBJECT_DEPENDS "${script}")
