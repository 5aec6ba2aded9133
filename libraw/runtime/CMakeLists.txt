fprof_sources(core_sources .)
list(FILTER core_sources EXCLUDE REGEX "/(wrap_[a-z_]*|real_functions|keep_linked|hook_stubs)\\.[cS]$")
list(APPEND core_sources ${shared_sources})
list(FILTER core_sources EXCLUDE REGEX "/os/kernel\\.c$") # syscalls/ takes its place
fprof_sources(wrapper_sources interpose)
list(FILTER wrapper_sources INCLUDE REGEX "/wrap_[a-z_]*\\.[cS]$")

# The runtime is built one way, whatever the build around it asks for.
set(CMAKE_INTERPROCEDURAL_OPTIMIZATION OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-O2 -fvisibility=hidden -fno-lto -fno-sanitize=all -U_FORTIFY_SOURCE)
add_link_options(-fno-lto -fno-sanitize=all)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  # A program keeps its marks for CET only if all of its objects have them. Debian's zstd has none.
  add_compile_options(-fcf-protection=full)
  set(core_marks -z shstk)
else()
  # Outlined atomics are calls, and would give the hooks a stack frame.
  add_compile_options(-mno-outline-atomics -mbranch-protection=none)
endif()
set_source_files_properties(thread/frame.c ../format/encode_events.c ../format/lows.c
  PROPERTIES COMPILE_OPTIONS -O3)
# Pairing the two stores to the shadow stack takes more instructions than it saves.
set_property(SOURCE hooks/hooks.c thread/hook_cost.c APPEND PROPERTY COMPILE_OPTIONS
  -fno-tree-slp-vectorize)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  # What gcc's hooks run before the slow path has saved the vector registers.
  set_property(SOURCE hooks/gcc_hooks.c hooks/misses.c thread/slow_path.c thread/thread_pool.c
    clock/timer.c support/halt.c syscalls/kernel_call.c syscalls/own_memory.c syscalls/seccomp.c
    APPEND PROPERTY COMPILE_OPTIONS -mgeneral-regs-only)
  # They call from inline assembly, which would overwrite data below the stack pointer.
  set_property(SOURCE hooks/gcc_hooks.c APPEND PROPERTY COMPILE_OPTIONS -mno-red-zone)
endif()
set_source_files_properties(strings/private_string.c PROPERTIES COMPILE_OPTIONS
  "-O3;-fno-builtin;$<$<C_COMPILER_ID:GNU>:-fno-tree-loop-distribute-patterns>")

# The shared library is libfprof.so.1. It is bound at once, since lazy binding takes kilobytes of
# the program's stack, and never unloaded, since threads keep pointers into it.
add_library(fprof_shared SHARED ${core_sources} ${wrapper_sources} interpose/real_functions.c)
target_link_libraries(fprof_shared PRIVATE fprof_flags fprof_zstd)
target_link_options(fprof_shared PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map"
  "LINKER:--exclude-libs,ALL,--gc-sections,-Bsymbolic-functions,-z,now,-z,nodelete,-z,defs")
set_target_properties(fprof_shared PROPERTIES ${FPROF_OUTPUT_PROPERTIES} SUFFIX .so.1
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")

# Builds libfprof_NAME.o, which users link into their own programs.
function(fprof_object name source)
  set(object "${FPROF_BUILD_LIBDIR}/libfprof_${name}.o")
  add_library(fprof_${name}_object OBJECT ${source})
  target_link_libraries(fprof_${name}_object PRIVATE fprof_flags)
  add_custom_command(OUTPUT "${object}"
    COMMAND "${CMAKE_COMMAND}" -E copy $<TARGET_OBJECTS:fprof_${name}_object> "${object}"
    DEPENDS fprof_${name}_object $<TARGET_OBJECTS:fprof_${name}_object> VERBATIM)
  add_custom_target(fprof_${name} ALL DEPENDS "${object}")
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  fprof_object(hooks hooks/hook_stubs.S)
endif()

# libfprof.so is a linker script that adds this object, so a bare -lfprof works anywhere.
fprof_object(anchor interpose/keep_linked.c)
if(NOT CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64")
  target_compile_options(fprof_anchor_object PRIVATE -mbranch-protection=standard)
endif()
# The script's comment keeps ldconfig from calling it a broken library.
file(CONFIGURE OUTPUT "${FPROF_BUILD_LIBDIR}/libfprof.so"
  CONTENT "/* GNU ld script */\nINPUT(libfprof_anchor.o libfprof.so.1)\n")
# For a runtime whose path has a space, which LD_PRELOAD cannot hold.
file(MAKE_DIRECTORY "${FPROF_BUILD_LIBDIR}/fprof")
file(CREATE_LINK ../libfprof.so.1 "${FPROF_BUILD_LIBDIR}/fprof/libfprof.so.1" SYMBOLIC)
configure_file(fprof.h "${PROJECT_BINARY_DIR}/include/fprof.h" COPYONLY)

# In the archive the core and its zstd are one object, in which only the API is global.
add_library(fprof_core_objects OBJECT ${core_sources})
target_compile_definitions(fprof_core_objects PRIVATE FPROF_STATIC)
target_link_libraries(fprof_core_objects PRIVATE fprof_flags fprof_zstd)
add_custom_command(OUTPUT core.o
  COMMAND "${CMAKE_LINKER}" -r ${core_marks} -o core.o $<TARGET_OBJECTS:fprof_core_objects>
          "${FPROF_zstd_LIBRARY}"
  COMMAND "${CMAKE_OBJCOPY}" --wildcard --keep-global-symbol=fprof_*
          --keep-global-symbol=__cyg_profile_* core.o
  DEPENDS fprof_core_objects $<TARGET_OBJECTS:fprof_core_objects> COMMAND_EXPAND_LISTS VERBATIM)
add_library(fprof_static STATIC "${CMAKE_CURRENT_BINARY_DIR}/core.o" ${wrapper_sources})
target_compile_definitions(fprof_static PRIVATE FPROF_STATIC)
target_link_libraries(fprof_static PRIVATE $<BUILD_INTERFACE:fprof_flags>)
set_target_properties(fprof_static PROPERTIES ${FPROF_OUTPUT_PROPERTIES})

# The archive's wrappers take the linker's --wrap. Each -u pulls in one member of the archive, so
# that it may stand before the objects and libraries that need it.
target_link_options(fprof_static INTERFACE -Wl,-u,__cyg_profile_func_enter)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${wrapper_sources})
foreach(source IN LISTS wrapper_sources)
  file(STRINGS "${source}" wrapped REGEX "^WRAP[A-Z_]*\\(")
  string(REGEX MATCHALL "WRAP[A-Z_]*\\([A-Za-z0-9_]+" wrapped "${wrapped}")
  list(TRANSFORM wrapped REPLACE ".*\\(" "")
  if(wrapped)
    list(GET wrapped 0 first)
    list(TRANSFORM wrapped PREPEND -Wl,--wrap=)
    target_link_options(fprof_static INTERFACE -Wl,-u,__wrap_${first} ${wrapped})
  endif()
endforeach()

# What CMake projects link: fprof::fprof, which does as the linker script does, or fprof::static.
add_library(fprof_runtime INTERFACE)
cmake_path(APPEND installed_anchor $<INSTALL_PREFIX> "${CMAKE_INSTALL_LIBDIR}" libfprof_anchor.o)
target_link_libraries(fprof_runtime INTERFACE
  "$<BUILD_INTERFACE:$<TARGET_OBJECTS:fprof_anchor_object>>"
  "$<INSTALL_INTERFACE:${installed_anchor}>" fprof_shared)
foreach(library fprof_runtime fprof_static)
  target_include_directories(${library} SYSTEM INTERFACE
    "$<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>")
endforeach()
set_target_properties(fprof_runtime PROPERTIES EXPORT_NAME fprof)
set_target_properties(fprof_shared PROPERTIES EXPORT_NAME shared_without_anchor)
set_target_properties(fprof_static PROPERTIES EXPORT_NAME static)
add_library(fprof::fprof ALIAS fprof_runtime)
add_library(fprof::static ALIAS fprof_static)
