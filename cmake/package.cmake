# The Debian package, which cpack makes.

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_VERSION ${FPROF_VERSION})
set(CPACK_PACKAGE_CONTACT "The fprof developers")
set(CPACK_PACKAGE_DESCRIPTION "fprof counts and times every call of a program built with
-finstrument-functions, and shows them as tables, trees, flame graphs and
timelines.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# This also has ldconfig run when the package is installed or removed.
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")

if(FPROF_RUNTIME_ONLY)
  set(CPACK_PACKAGE_NAME fprof-runtime)
  set(CPACK_DEBIAN_PACKAGE_CONFLICTS fprof)
else()
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS kcachegrind)
endif()

include(CPack)
