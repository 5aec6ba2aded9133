include(../cmake/zstd.cmake)

# These are compiled into the runtime too, so they may run in a signal handler of someone else's
# process: no allocator, no stdio, no errno, no floating point.
fprof_sources(shared_sources os format config store)

add_subdirectory(runtime)
# Before glibc 2.34 these are libraries of their own. Since then they are empty.
target_link_libraries(fprof_shared PRIVATE dl pthread)
target_link_options(fprof_static INTERFACE -pthread)
# For a parent that adds fprof with EXCLUDE_FROM_ALL.
add_dependencies(fprof_runtime fprof_anchor_object)

if(NOT FPROF_RUNTIME_ONLY)
  fprof_sources(sources base reader)
  add_library(fprof_raw STATIC ${shared_sources} ${sources})
  target_link_libraries(fprof_raw PUBLIC fprof_flags fprof_zstd -pthread)
  # Their loops need vectorizing.
  set_source_files_properties(reader/columns.c format/lows.c format/encode_events.c PROPERTIES
    COMPILE_OPTIONS -O3)
endif()
