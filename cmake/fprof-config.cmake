# What find_package(fprof) reads.

# Found through /lib, which links to /usr/lib, the targets would look for their header in /include.
get_filename_component(fprof_folder "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
include("${fprof_folder}/fprof-targets.cmake")
include("${fprof_folder}/fprof-instrument.cmake")
unset(fprof_folder)
