# What find_package(fprof) reads.
include("${CMAKE_CURRENT_LIST_DIR}/fprof-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/fprof-instrument.cmake")
