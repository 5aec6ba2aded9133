# fprof_instrument(TARGET... [STATIC] [AFTER_INLINING])
#
# Compiles the targets' C, C++ and Fortran sources with the hooks, and links the runtime:
# fprof::fprof, or with STATIC fprof::static. With AFTER_INLINING the hooks are those that
# `fprof flags` gives, which leave inlined functions alone wherever the compiler can.
function(fprof_instrument)
  cmake_parse_arguments(PARSE_ARGV 0 given "STATIC;AFTER_INLINING" "" "")
  if(NOT given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "fprof_instrument needs a target, as in fprof_instrument(app)")
  endif()
  set(libraries fprof::fprof)
  if(given_STATIC)
    set(libraries fprof::static)
  endif()

  # For which sources, and for which links, gcc has hooks after inlining.
  set(compiles_late 0)
  set(links_late 0)
  if(given_AFTER_INLINING AND TARGET fprof::hooks)
    list(PREPEND libraries fprof::hooks)
    foreach(language C CXX Fortran)
      set(is_recent "$<VERSION_GREATER_EQUAL:$<${language}_COMPILER_VERSION>,9>")
      string(APPEND compiles_late ",$<AND:$<COMPILE_LANG_AND_ID:${language},GNU>,${is_recent}>")
      string(APPEND links_late ",$<AND:$<LINK_LANG_AND_ID:${language},GNU>,${is_recent}>")
    endforeach()
  endif()
  set(late_flags
    -fprofile -mfentry -minstrument-return=call -fno-optimize-sibling-calls -fno-ipa-icf)

  # Clang cannot leave out the standard library's inline functions by file, as gcc can, and its
  # plain -finstrument-functions makes code that uses libstdc++ fail to link.
  set(clang "$<OR:$<COMPILE_LANG_AND_ID:C,Clang,IntelLLVM>,\
$<COMPILE_LANG_AND_ID:CXX,Clang,IntelLLVM>>")
  set(early "$<AND:$<COMPILE_LANGUAGE:C,CXX,Fortran>,$<NOT:$<OR:${clang},${compiles_late}>>>")
  set(gcc "$<OR:$<COMPILE_LANG_AND_ID:C,GNU>,$<COMPILE_LANG_AND_ID:CXX,GNU>>")
  # Parts of paths, so that they fit a cross compiler or one outside /usr too.
  set(library_headers "/include/c++/,-gnu/c++/,/lib/gcc/")

  foreach(target IN LISTS given_UNPARSED_ARGUMENTS)
    target_compile_options(${target} PRIVATE
      "$<${clang}:-finstrument-functions-after-inlining>"
      "$<$<OR:${compiles_late}>:${late_flags}>"
      "$<${early}:-finstrument-functions>"
      "$<$<AND:${early},${gcc}>:-finstrument-functions-exclude-file-list=${library_headers}>")
    # With link-time optimization, it is the link that adds gcc's hooks.
    target_link_options(${target} PRIVATE "$<$<OR:${links_late}>:${late_flags}>")
    # target_link_libraries would clash with the caller's own use of it without keywords.
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${libraries})
    get_target_property(type ${target} TYPE)
    if(type MATCHES "^(STATIC|OBJECT)_LIBRARY$")
      target_link_options(${target} INTERFACE
        "$<BUILD_INTERFACE:$<$<OR:${links_late}>:${late_flags}>>")
      foreach(library IN LISTS libraries)
        set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES
          "$<BUILD_INTERFACE:$<LINK_ONLY:${library}>>")
      endforeach()
    endif()
  endforeach()
endfunction()
