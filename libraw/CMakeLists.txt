# zstd offers contexts that never call malloc only to those who link it statically.
fprof_require(zstd libzstd.a zstd.h libzstd-dev)

set(format_sources
  format/clock.c format/compressor.c format/dump_file.c format/dump_path.c
  format/encode_events.c format/encode_records.c format/repeats.c format/salvage.c
  format/settings.c)
list(TRANSFORM format_sources PREPEND "${CMAKE_CURRENT_SOURCE_DIR}/")

add_subdirectory(runtime)

if(NOT FPROF_RUNTIME_ONLY)
  add_library(fprof_raw STATIC ${format_sources}
    base/heap.c base/index_map.c base/memory.c base/messages.c
    reader/batch.c reader/columns.c reader/decoder.c reader/dump.c reader/events_head.c
    reader/inflater.c reader/nesting.c reader/read_threads.c reader/survey.c)
  target_link_libraries(fprof_raw PUBLIC fprof_flags fprof_zstd)
  set_source_files_properties(reader/columns.c PROPERTIES COMPILE_OPTIONS -O3)
endif()
