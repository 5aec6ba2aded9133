fprof_require(elf elf gelf.h libelf-dev)
fprof_require(dw dw elfutils/libdwfl.h libdw-dev)
fprof_require(iberty iberty libiberty/demangle.h libiberty-dev)

add_library(fprof_fmt STATIC
  text/name_fit.c text/suggest.c text/table.c text/text.c text/units.c
  symbols/demangle.c symbols/labels.c symbols/lookup_lines.c symbols/lookup_symbols.c
  symbols/module_file.c symbols/rows.c symbols/source_path.c symbols/store_names.c
  symbols/symbols.c
  profile/call_tree.c profile/caveats.c profile/filter_apply.c profile/filter_build.c
  profile/histogram.c profile/outline.c profile/pairing.c profile/profile.c profile/ranking.c
  profile/report.c profile/storyline.c profile/timeline_plan.c
  writers/advice.c writers/callgrind.c writers/chrome.c writers/csv.c writers/diff.c
  writers/flamegraph.c writers/folded.c writers/formats.c writers/info.c writers/json.c
  writers/perfetto.c writers/replay.c writers/summary.c writers/timeline.c writers/top.c
  writers/tree.c)
target_link_libraries(fprof_fmt PUBLIC fprof_raw fprof_dw fprof_elf fprof_iberty)

set(script "${CMAKE_CURRENT_SOURCE_DIR}/writers/flamegraph.js")
set_source_files_properties(writers/flamegraph.c PROPERTIES
  COMPILE_DEFINITIONS "FLAMEGRAPH_SCRIPT=\"${script}\"" OBJECT_DEPENDS "${script}")
