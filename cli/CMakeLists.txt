fprof_require(ncursesw ncursesw curses.h "libncurses-dev or ncurses-devel")
# Most distributions keep the terminal's half of ncurses in a library of its own.
find_library(FPROF_tinfo_LIBRARY NAMES tinfow tinfo ncursesw)

fprof_sources(sources .)
add_executable(fprof_cli ${sources})
target_link_libraries(fprof_cli PRIVATE fprof_fmt fprof_ncursesw "${FPROF_tinfo_LIBRARY}")
target_compile_definitions(fprof_cli PRIVATE
  FPROF_VERSION="${FPROF_VERSION}" FPROF_BIN_TO_LIB="${FPROF_BIN_TO_LIB}")
set_target_properties(fprof_cli PROPERTIES ${FPROF_OUTPUT_PROPERTIES})
add_dependencies(fprof_cli fprof_shared)
