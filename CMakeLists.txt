cmake_minimum_required(VERSION 3.22)
project(fprof LANGUAGES C DESCRIPTION "Function-call profiler for C, C++ and Fortran")
# Given to project(), this would become the version of a parent project that has none.
set(FPROF_VERSION 1.0.0)

option(FPROF_RUNTIME_ONLY "Build only libfprof, which needs nothing but zstd" OFF)
option(FPROF_TESTS "Build the tests" OFF)

include(cmake/layout.cmake)
include(cmake/flags.cmake)
include(cmake/fprof-instrument.cmake)

add_subdirectory(libraw)
if(NOT FPROF_RUNTIME_ONLY)
  add_subdirectory(libfmt)
  add_subdirectory(cli)
endif()

include(cmake/install.cmake)
if(PROJECT_IS_TOP_LEVEL)
  include(cmake/package.cmake)
endif()

if(FPROF_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
