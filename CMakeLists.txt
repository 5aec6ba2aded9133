cmake_minimum_required(VERSION 3.22)
project(fprof VERSION 1.0.0 LANGUAGES C
  DESCRIPTION "Function-call profiler for C, C++ and Fortran")

option(FPROF_RUNTIME_ONLY "Build only libfprof, which needs nothing but zstd" OFF)
option(FPROF_TESTS "Build the tests" OFF)

include(GNUInstallDirs)
include(cmake/flags.cmake)

# The build tree is laid out like an installed one, so fprof finds its runtime in one way.
file(RELATIVE_PATH FPROF_BIN_TO_LIB "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set(FPROF_BUILD_BINDIR "${PROJECT_BINARY_DIR}/bin")
cmake_path(SET FPROF_BUILD_LIBDIR NORMALIZE "${FPROF_BUILD_BINDIR}/${FPROF_BIN_TO_LIB}")

add_subdirectory(libraw)
if(NOT FPROF_RUNTIME_ONLY)
  add_subdirectory(libfmt)
  add_subdirectory(cli)
endif()

if(FPROF_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
