add_subdirectory(unit)

# Debian's pytest belongs to Debian's Python, whichever other one is first in PATH.
find_program(FPROF_PYTHON python3 HINTS /usr/bin REQUIRED)

# Each file of pytest tests is one test of ctest, labelled with its folder.
file(GLOB suites RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" CONFIGURE_DEPENDS */test_*.py)
foreach(suite IN LISTS suites)
  string(REGEX MATCH "(.*)/test_(.*)\\.py" matched "${suite}")
  set(name "${CMAKE_MATCH_1}.${CMAKE_MATCH_2}")
  add_test(NAME ${name} COMMAND "${FPROF_PYTHON}" -B -m pytest -q "${suite}"
    WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  # conftest.py exits with 77 when a file has only large tests, and they were not asked for.
  set_tests_properties(${name} PROPERTIES LABELS ${CMAKE_MATCH_1} TIMEOUT 1200 SKIP_RETURN_CODE 77
    ENVIRONMENT "FPROF_BUILD=${PROJECT_BINARY_DIR}")
endforeach()
