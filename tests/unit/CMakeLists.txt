fprof_require(cmocka cmocka cmocka.h libcmocka-dev)

file(GLOB suites CONFIGURE_DEPENDS test_*.c)
foreach(suite IN LISTS suites)
  get_filename_component(name "${suite}" NAME_WE)
  add_executable(${name} "${suite}")
  target_link_libraries(${name} PRIVATE fprof_fmt fprof_cmocka)
  string(REPLACE test_ unit. test ${name})
  add_test(NAME ${test} COMMAND ${name})
  set_tests_properties(${test} PROPERTIES LABELS unit)
endforeach()

# Needs clang, with -fsanitize=fuzzer-no-link in its flags: see test_fuzz.py.
add_executable(fuzz_reader EXCLUDE_FROM_ALL fuzz_reader.c)
target_link_libraries(fuzz_reader PRIVATE fprof_fmt)
target_link_options(fuzz_reader PRIVATE -fsanitize=fuzzer -Wl,--wrap=module_file_open)
