#include "libraw/format/compressor.h"

#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include "libraw/format/kernel.h"

static const ZSTD_compressionParameters parameters = {
    .windowLog = 16,
    .chainLog = 12,
    .hashLog = 13,
    .searchLog = 1,
    .minMatch = 7,
    .strategy = ZSTD_fast,
};

bool scratch_reserve(uint8_t **buffer, size_t *capacity, size_t size) {
    if (size <= *capacity)
        return true;
    kernel_unmap(*buffer, *capacity);
    *buffer = kernel_allocate(2 * size);
    *capacity = *buffer ? 2 * size : 0;
    return *buffer != NULL;
}

// A static context never calls malloc.
static bool create_context(struct compressor *compressor) {
    compressor->context_size = ZSTD_estimateCStreamSize_usingCParams(parameters);
    compressor->context = kernel_allocate(compressor->context_size);
    if (!compressor->context)
        return false;
    ZSTD_CCtx *context = ZSTD_initStaticCStream(compressor->context, compressor->context_size);
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(context, ZSTD_c_windowLog, (int)parameters.windowLog);
    ZSTD_CCtx_setParameter(context, ZSTD_c_chainLog, (int)parameters.chainLog);
    ZSTD_CCtx_setParameter(context, ZSTD_c_hashLog, (int)parameters.hashLog);
    ZSTD_CCtx_setParameter(context, ZSTD_c_minMatch, (int)parameters.minMatch);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1);
    ZSTD_CCtx_setParameter(context, ZSTD_c_contentSizeFlag, 1);
    return true;
}

static bool feed(ZSTD_CCtx *context, ZSTD_outBuffer *output, struct piece piece,
                 ZSTD_EndDirective directive) {
    ZSTD_inBuffer input = {piece.bytes, piece.size, 0};
    size_t result = ZSTD_compressStream2(context, output, &input, directive);
    return directive == ZSTD_e_continue ? !ZSTD_isError(result) : result == 0;
}

struct piece compress_record(struct compressor *compressor, enum record_kind kind,
                             struct piece head, const struct piece *columns, size_t column_count) {
    struct record_prefix prefix = {FORMAT_MAGIC, FORMAT_VERSION, (uint16_t)kind,
                                   (uint32_t)head.size, head_check(head.bytes, head.size)};
    size_t size = sizeof prefix + head.size;
    for (size_t i = 0; i < column_count; i++)
        size += columns[i].size;
    if (size > MAX_RECORD_BYTES || (!compressor->context && !create_context(compressor)) ||
        !scratch_reserve(&compressor->output, &compressor->output_capacity,
                         ZSTD_COMPRESSBOUND(size) + 1024))
        return (struct piece){0};

    ZSTD_CCtx *context = compressor->context;
    ZSTD_outBuffer output = {compressor->output, compressor->output_capacity, 0};
    ZSTD_CCtx_reset(context, ZSTD_reset_session_only);
    ZSTD_CCtx_setPledgedSrcSize(context, size);
    // Each piece ends a zstd block: a column gets an entropy table of its own, and the head can
    // be inflated alone.
    bool fed = feed(context, &output, (struct piece){&prefix, sizeof prefix}, ZSTD_e_continue) &&
               feed(context, &output, head, column_count ? ZSTD_e_flush : ZSTD_e_end);
    for (size_t i = 0; fed && i < column_count; i++)
        fed = feed(context, &output, columns[i], i + 1 < column_count ? ZSTD_e_flush : ZSTD_e_end);
    return (struct piece){compressor->output, fed ? output.pos : 0};
}

void compressor_release(struct compressor *compressor) {
    kernel_unmap(compressor->context, compressor->context_size);
    kernel_unmap(compressor->output, compressor->output_capacity);
    *compressor = (struct compressor){0};
}
