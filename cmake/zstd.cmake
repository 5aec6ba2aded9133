# The target fprof_zstd, and its archive FPROF_zstd_LIBRARY. zstd offers contexts that never call
# malloc only to those who link it statically.

set(FPROF_ZSTD_SOURCE "" CACHE PATH "zstd's unpacked source, to build instead of using libzstd.a")
set(oldest_zstd 1.4.7) # has ZSTD_compressSequences
set(other_zstd "unpack zstd ${oldest_zstd} or later and set FPROF_ZSTD_SOURCE to its folder")

if(FPROF_ZSTD_SOURCE)
  set(FPROF_zstd_INCLUDE_DIR "${FPROF_ZSTD_SOURCE}/lib")
  if(NOT EXISTS "${FPROF_zstd_INCLUDE_DIR}/zstd.h")
    message(FATAL_ERROR "FPROF_ZSTD_SOURCE is ${FPROF_ZSTD_SOURCE}, which has no lib/zstd.h")
  endif()
  file(GLOB zstd_sources "${FPROF_ZSTD_SOURCE}/lib/common/*.c"
    "${FPROF_ZSTD_SOURCE}/lib/compress/*.c" "${FPROF_ZSTD_SOURCE}/lib/decompress/*.c")
  add_library(fprof_zstd STATIC ${zstd_sources})
  target_include_directories(fprof_zstd SYSTEM PUBLIC "${FPROF_zstd_INCLUDE_DIR}"
    "${FPROF_zstd_INCLUDE_DIR}/common")
  target_compile_definitions(fprof_zstd PRIVATE ZSTD_DISABLE_ASM ZSTD_TRACE=0 XXH_NAMESPACE=ZSTD_)
  # It becomes part of the runtime, which is built one way whatever the build around it asks for.
  target_compile_options(fprof_zstd PRIVATE -w -O2 -fno-lto -fno-sanitize=all -U_FORTIFY_SOURCE)
  set_target_properties(fprof_zstd PROPERTIES
    POSITION_INDEPENDENT_CODE ON INTERPROCEDURAL_OPTIMIZATION OFF)
  set(FPROF_zstd_LIBRARY "$<TARGET_FILE:fprof_zstd>")
else()
  fprof_require(zstd libzstd.a zstd.h "libzstd-dev or libzstd-static" "Or ${other_zstd}.")
endif()

file(STRINGS "${FPROF_zstd_INCLUDE_DIR}/zstd.h" zstd_version
  REGEX "^#define ZSTD_VERSION_(MAJOR|MINOR|RELEASE) ")
list(TRANSFORM zstd_version REPLACE "^[^0-9]*([0-9]+).*" "\\1")
list(JOIN zstd_version . zstd_version)
if(zstd_version VERSION_LESS oldest_zstd)
  message(FATAL_ERROR "The zstd in ${FPROF_zstd_INCLUDE_DIR} is ${zstd_version}, which is too old "
    "for fprof: ${other_zstd}.")
endif()
