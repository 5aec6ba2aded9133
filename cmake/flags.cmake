# How fprof's own sources are compiled. Nothing here reaches a parent project.

# The profiler must not be instrumented, and its files keep their names in every build type.
set(hook_flags
  "-finstrument-function[^ ]*|-fprofile|-mfentry|-minstrument-return=[^ ]*|[^ ]*libfprof_hooks\\.o")
foreach(type "" ${CMAKE_BUILD_TYPE} ${CMAKE_CONFIGURATION_TYPES})
  string(TOUPPER "${type}" type)
  foreach(kind C EXE_LINKER SHARED_LINKER)
    string(JOIN _ flags CMAKE_${kind}_FLAGS ${type})
    # With two spaces between words, a match does not use up the space that the next one needs.
    string(REPLACE " " "  " spaced " ${${flags}} ")
    string(REGEX REPLACE " (${hook_flags}) " "" spaced "${spaced}")
    string(REPLACE "  " " " ${flags} "${spaced}")
  endforeach()
  set(CMAKE_${type}_POSTFIX "")
endforeach()
remove_definitions(-finstrument-functions -finstrument-functions-after-inlining -fprofile -mfentry
  -minstrument-return=call)

if(NOT PROJECT_IS_TOP_LEVEL)
  # What a parent sets for its folders is meant for its own code, but for the choice of machine.
  foreach(property COMPILE_OPTIONS LINK_OPTIONS)
    get_directory_property(options ${property})
    list(FILTER options INCLUDE REGEX "^(-m|--sysroot=|--target=)")
    list(FILTER options EXCLUDE REGEX "^(${hook_flags})$")
    set_property(DIRECTORY PROPERTY ${property} ${options})
  endforeach()
  foreach(property COMPILE_DEFINITIONS INCLUDE_DIRECTORIES LINK_LIBRARIES)
    set_property(DIRECTORY PROPERTY ${property} "")
  endforeach()
  # Nor are its warnings, which it may have made errors.
  add_compile_options(-w)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS ON)
set(CMAKE_UNITY_BUILD OFF)
if(NOT CMAKE_BUILD_TYPE OR NOT PROJECT_IS_TOP_LEVEL)
  add_compile_options(-O2 -g)
endif()

# Every target of ours links this, privately.
add_library(fprof_flags INTERFACE)
target_include_directories(fprof_flags INTERFACE "${PROJECT_SOURCE_DIR}")
target_compile_definitions(fprof_flags INTERFACE _GNU_SOURCE)
target_compile_options(fprof_flags INTERFACE
  -Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla -Wstrict-prototypes
  -Wmissing-prototypes -Wno-missing-field-initializers)
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND CMAKE_C_COMPILER_VERSION VERSION_LESS 10)
  # It would warn of every += on a type narrower than int.
  target_compile_options(fprof_flags INTERFACE -Wno-conversion)
endif()

# Finds a library and its header, or names the packages that have them. A further argument is more
# advice. The header may be in a folder with the library's name, as Debian has libiberty's.
function(fprof_require name library header packages)
  find_library(FPROF_${name}_LIBRARY NAMES ${library})
  find_path(FPROF_${name}_INCLUDE_DIR ${header} PATH_SUFFIXES lib${name} ${name})
  if(NOT FPROF_${name}_LIBRARY OR NOT FPROF_${name}_INCLUDE_DIR)
    message(FATAL_ERROR "fprof needs ${library} and ${header}: install ${packages} for the target "
      "machine, or set FPROF_${name}_LIBRARY and FPROF_${name}_INCLUDE_DIR. ${ARGN}")
  endif()
  add_library(fprof_${name} INTERFACE)
  target_link_libraries(fprof_${name} INTERFACE "${FPROF_${name}_LIBRARY}")
  target_include_directories(fprof_${name} SYSTEM INTERFACE "${FPROF_${name}_INCLUDE_DIR}")
endfunction()

# Every source under the folders, so that a new file needs no line in a list.
function(fprof_sources variable)
  list(TRANSFORM ARGN APPEND "/*.[cS]" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE found CONFIGURE_DEPENDS ${patterns})
  list(TRANSFORM found REPLACE "/\\./" "/")
  set(${variable} ${found} PARENT_SCOPE)
  # Assembly goes through the C compiler, as C. CMake's ASM language would miss CFLAGS, the target
  # and the launcher, and enabling it would also switch it on for a parent project.
  list(FILTER found INCLUDE REGEX "\\.S$")
  set_source_files_properties(${found} PROPERTIES LANGUAGE C COMPILE_FLAGS "-x assembler-with-cpp")
endfunction()
