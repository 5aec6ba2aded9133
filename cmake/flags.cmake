# How fprof's own sources are compiled. Nothing here reaches a parent project.

# A parent's -finstrument-functions must not instrument the profiler.
set(instrumenting "-finstrument-function[^ ;>]*")
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
foreach(variable CMAKE_C_FLAGS CMAKE_C_FLAGS_${build_type})
  string(REGEX REPLACE "${instrumenting}" "" ${variable} "${${variable}}")
endforeach()
get_directory_property(inherited_options COMPILE_OPTIONS)
string(REGEX REPLACE "${instrumenting}" "" inherited_options "${inherited_options}")
set_directory_properties(PROPERTIES COMPILE_OPTIONS "${inherited_options}")

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
if(NOT CMAKE_BUILD_TYPE)
  add_compile_options(-O2 -g)
endif()

# Every target of ours links this, privately.
add_library(fprof_flags INTERFACE)
target_include_directories(fprof_flags INTERFACE "${PROJECT_SOURCE_DIR}")
target_compile_definitions(fprof_flags INTERFACE _GNU_SOURCE)
target_compile_options(fprof_flags INTERFACE
  -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla -Wstrict-prototypes
  -Wmissing-prototypes -Wno-missing-field-initializers)

# Finds a library and its header, or names the Debian package that has them.
function(fprof_require name library header package)
  find_library(FPROF_${name}_LIBRARY NAMES ${library})
  find_path(FPROF_${name}_INCLUDE_DIR ${header})
  if(NOT FPROF_${name}_LIBRARY OR NOT FPROF_${name}_INCLUDE_DIR)
    message(FATAL_ERROR "fprof needs ${library} and ${header}: install ${package}")
  endif()
  add_library(fprof_${name} INTERFACE)
  target_link_libraries(fprof_${name} INTERFACE "${FPROF_${name}_LIBRARY}")
  target_include_directories(fprof_${name} SYSTEM INTERFACE "${FPROF_${name}_INCLUDE_DIR}")
endfunction()
