# fprof_instrument(TARGET... [STATIC])
#
# Compiles the targets' C, C++ and Fortran sources with the hooks, and links the runtime:
# fprof::fprof, or with STATIC fprof::static.
function(fprof_instrument)
  cmake_parse_arguments(PARSE_ARGV 0 given STATIC "" "")
  if(NOT given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "fprof_instrument needs a target, as in fprof_instrument(app)")
  endif()
  set(runtime fprof::fprof)
  if(given_STATIC)
    set(runtime fprof::static)
  endif()

  # Clang cannot leave out the standard library's inline functions by file, as gcc can, and its
  # plain -finstrument-functions makes code that uses libstdc++ fail to link.
  set(clang "$<OR:$<COMPILE_LANG_AND_ID:C,Clang,IntelLLVM>,\
$<COMPILE_LANG_AND_ID:CXX,Clang,IntelLLVM>>")
  set(others "$<AND:$<COMPILE_LANGUAGE:C,CXX,Fortran>,$<NOT:${clang}>>")
  set(gcc "$<OR:$<COMPILE_LANG_AND_ID:C,GNU>,$<COMPILE_LANG_AND_ID:CXX,GNU>>")
  # Parts of paths, so that they fit a cross compiler or one outside /usr too.
  set(library_headers "/include/c++/,-gnu/c++/,/lib/gcc/")

  foreach(target IN LISTS given_UNPARSED_ARGUMENTS)
    target_compile_options(${target} PRIVATE
      "$<${clang}:-finstrument-functions-after-inlining>"
      "$<${others}:-finstrument-functions>"
      "$<${gcc}:-finstrument-functions-exclude-file-list=${library_headers}>")
    # target_link_libraries would clash with the caller's own use of it without keywords.
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${runtime})
    get_target_property(type ${target} TYPE)
    if(type MATCHES "^(STATIC|OBJECT)_LIBRARY$")
      set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES
        "$<BUILD_INTERFACE:$<LINK_ONLY:${runtime}>>")
    endif()
  endforeach()
endfunction()
