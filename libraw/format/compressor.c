#include "libraw/format/compressor.h"

#include "libraw/format/repeats.h"
#include "libraw/os/kernel.h"

// zstd has changed the names of these values, but not the numbers.
enum { HUFFMAN_ALWAYS = 1, HUFFMAN_NEVER = 2 };

// Below this a Huffman table saves a few bytes, and takes much of what a short thread costs.
enum { MIN_HUFFMAN_BYTES = 512 };

// In a larger block with no repeats, zstd first spends a slow pass on doubting that it can gain.
enum { FEW_VALUES_WINDOW_LOG = 15 };

static const ZSTD_compressionParameters parameters = {
    .windowLog = 17,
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
    size_t size = ZSTD_estimateCStreamSize_usingCParams(parameters);
    compressor->memory_size = sizeof(struct repeats) + size;
    if (!(compressor->repeats = kernel_allocate(compressor->memory_size)))
        return false;
    ZSTD_CCtx *context = compressor->context =
        ZSTD_initStaticCStream(compressor->repeats + 1, size);
    ZSTD_CCtx_setParameter(context, ZSTD_c_compressionLevel, 1);
    ZSTD_CCtx_setParameter(context, ZSTD_c_chainLog, (int)parameters.chainLog);
    ZSTD_CCtx_setParameter(context, ZSTD_c_hashLog, (int)parameters.hashLog);
    ZSTD_CCtx_setParameter(context, ZSTD_c_minMatch, (int)parameters.minMatch);
    ZSTD_CCtx_setParameter(context, ZSTD_c_contentSizeFlag, 1);
    return true;
}

static ZSTD_CCtx *context_for(struct compressor *compressor, size_t size, unsigned window_log,
                              bool has_checksum) {
    if (!compressor->context && !create_context(compressor))
        return NULL;
    ZSTD_CCtx *context = compressor->context;
    ZSTD_CCtx_reset(context, ZSTD_reset_session_only);
    ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, has_checksum);
    ZSTD_CCtx_setParameter(context, ZSTD_c_windowLog, (int)window_log);
    ZSTD_CCtx_setParameter(context, ZSTD_c_literalCompressionMode,
                           size < MIN_HUFFMAN_BYTES ? HUFFMAN_NEVER : HUFFMAN_ALWAYS);
    return context;
}

void compress_column(struct compressor *compressor, struct piece column, enum redundancy redundancy,
                     struct packer *packer) {
    unsigned window_log = redundancy == FEW_VALUES ? FEW_VALUES_WINDOW_LOG : parameters.windowLog;
    ZSTD_CCtx *context = context_for(compressor, column.size, window_log, false);
    struct repeats *repeats = compressor->repeats;
    size_t size = 0, room = (size_t)(packer->end - packer->at);
    if (context && redundancy == RUNS) {
        size = ZSTD_compress2(context, packer->at, room, column.bytes, column.size);
    } else if (context) {
        size_t found = redundancy == FEW_VALUES
                           ? 0
                           : repeats_find(repeats, column.bytes, column.size / sizeof(uint16_t));
        size = ZSTD_compressSequences(context, packer->at, room, repeats->found, found,
                                      column.bytes, column.size);
    }
    if (!size || ZSTD_isError(size))
        packer->overflowed = true;
    else
        packer->at += size;
}

static bool feed(ZSTD_CCtx *context, ZSTD_outBuffer *output, struct piece piece,
                 ZSTD_EndDirective directive) {
    ZSTD_inBuffer input = {piece.bytes, piece.size, 0};
    size_t result = ZSTD_compressStream2(context, output, &input, directive);
    return directive == ZSTD_e_continue ? !ZSTD_isError(result) : result == 0;
}

struct piece compress_record(struct compressor *compressor, enum record_kind kind,
                             struct piece head, struct piece body) {
    struct record_prefix prefix = {FORMAT_MAGIC, record_version(kind), (uint16_t)kind,
                                   (uint32_t)head.size};
    size_t size = sizeof prefix + head.size + body.size;
    ZSTD_CCtx *context = context_for(compressor, size, parameters.windowLog, true);
    if (size > MAX_RECORD_BYTES || !context ||
        !scratch_reserve(&compressor->output, &compressor->output_capacity,
                         ZSTD_COMPRESSBOUND(size) + 1024))
        return (struct piece){0};

    ZSTD_outBuffer output = {compressor->output, compressor->output_capacity, 0};
    ZSTD_CCtx_setPledgedSrcSize(context, size);
    // The head ends a zstd block, so that the body does not spoil its entropy table.
    bool fed = feed(context, &output, (struct piece){&prefix, sizeof prefix}, ZSTD_e_continue) &&
               feed(context, &output, head, body.size ? ZSTD_e_flush : ZSTD_e_continue) &&
               feed(context, &output, body, ZSTD_e_end);
    return (struct piece){compressor->output, fed ? output.pos : 0};
}

void compressor_release(struct compressor *compressor) {
    kernel_unmap(compressor->repeats, compressor->memory_size);
    kernel_unmap(compressor->output, compressor->output_capacity);
    *compressor = (struct compressor){0};
}
