fprof_require(elf elf gelf.h "libelf-dev or elfutils-libelf-devel")
fprof_require(dw dw elfutils/libdwfl.h "libdw-dev or elfutils-devel")
fprof_require(iberty iberty demangle.h "libiberty-dev or binutils-devel")
fprof_require(z z zlib.h "zlib1g-dev or zlib-devel")

fprof_sources(sources .)
add_library(fprof_fmt STATIC ${sources})
target_link_libraries(fprof_fmt PUBLIC fprof_raw fprof_dw fprof_elf fprof_iberty fprof_z m)

set(script "${CMAKE_CURRENT_SOURCE_DIR}/writers/export/flamegraph.js")
set_source_files_properties(writers/export/flamegraph.c PROPERTIES
  COMPILE_DEFINITIONS "FLAMEGRAPH_SCRIPT=\"${script}\"" OBJECT_DEPENDS "${script}")
