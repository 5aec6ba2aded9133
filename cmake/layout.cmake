# Where things go, once installed and in the build tree.

get_cmake_property(cached_before CACHE_VARIABLES)
include(GNUInstallDirs)
if(NOT PROJECT_IS_TOP_LEVEL)
  # Cached, these defaults would win over any that the parent sets later.
  get_cmake_property(added CACHE_VARIABLES)
  list(REMOVE_ITEM added ${cached_before})
  foreach(variable IN LISTS added)
    set(${variable} "${${variable}}")
    unset(${variable} CACHE)
  endforeach()
endif()

# Installed files find each other by relative paths, so the prefix can be moved.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY "${CMAKE_INSTALL_FULL_BINDIR}"
  OUTPUT_VARIABLE FPROF_BIN_TO_LIB)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_INCLUDEDIR BASE_DIRECTORY "${CMAKE_INSTALL_FULL_LIBDIR}"
  OUTPUT_VARIABLE FPROF_LIB_TO_INCLUDE)

# The build tree has the same shape, so fprof finds its runtime in one way. The program lies one
# folder deep for each "..", or the libraries would land outside the tree.
string(REGEX MATCH "^(\\.\\./)*" climb "${FPROF_BIN_TO_LIB}")
string(REPLACE "../" "/bin" descent "${climb}")
set(FPROF_BUILD_BINDIR "${PROJECT_BINARY_DIR}${descent}")
cmake_path(SET FPROF_BUILD_LIBDIR NORMALIZE "${FPROF_BUILD_BINDIR}/${FPROF_BIN_TO_LIB}")

# A generator expression keeps multi-config generators from adding a folder for each build type.
set(FPROF_OUTPUT_PROPERTIES OUTPUT_NAME fprof
  RUNTIME_OUTPUT_DIRECTORY "$<1:${FPROF_BUILD_BINDIR}>"
  LIBRARY_OUTPUT_DIRECTORY "$<1:${FPROF_BUILD_LIBDIR}>"
  ARCHIVE_OUTPUT_DIRECTORY "$<1:${FPROF_BUILD_LIBDIR}>")
