#include "libraw/format/compressor.h"

#include "libraw/format/repeats.h"
#include "libraw/os/kernel.h"

// zstd has changed the names of these values, but not the numbers.
enum { HUFFMAN_ALWAYS = 1, HUFFMAN_NEVER = 2 };

// Below this size a Huffman table saves few bytes, and building it is much of a short thread's
// cost.
enum { MIN_HUFFMAN_BYTES = 512 };

// On a larger block with no repeats, zstd first runs a slow check of whether it is compressible.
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

static bool set(ZSTD_CCtx *context, ZSTD_cParameter parameter, unsigned value) {
    return !ZSTD_isError(ZSTD_CCtx_setParameter(context, parameter, (int)value));
}

// A static context never calls malloc.
static bool create_context(struct compressor *compressor) {
    size_t size = ZSTD_estimateCStreamSize_usingCParams(parameters);
    if (ZSTD_isError(size))
        return false;
    size_t memory_size = sizeof(struct repeats) + size;
    struct repeats *repeats = kernel_allocate(memory_size);
    ZSTD_CCtx *context = repeats ? ZSTD_initStaticCStream(repeats + 1, size) : NULL;
    if (!context || !set(context, ZSTD_c_compressionLevel, 1) ||
        !set(context, ZSTD_c_chainLog, parameters.chainLog) ||
        !set(context, ZSTD_c_hashLog, parameters.hashLog) ||
        !set(context, ZSTD_c_minMatch, parameters.minMatch) ||
        !set(context, ZSTD_c_contentSizeFlag, 1)) {
        kernel_unmap(repeats, memory_size);
        return false;
    }
    compressor->repeats = repeats;
    compressor->memory_size = memory_size;
    compressor->context = context;
    return true;
}

// Returns NULL on failure.
static ZSTD_CCtx *context_for(struct compressor *compressor, size_t size, unsigned window_log,
                              bool has_checksum) {
    if (!compressor->context && !create_context(compressor))
        return NULL;
    ZSTD_CCtx *context = compressor->context;
    bool is_ready = !ZSTD_isError(ZSTD_CCtx_reset(context, ZSTD_reset_session_only)) &&
                    set(context, ZSTD_c_checksumFlag, has_checksum) &&
                    set(context, ZSTD_c_windowLog, window_log) &&
                    set(context, ZSTD_c_literalCompressionMode,
                        size < MIN_HUFFMAN_BYTES ? HUFFMAN_NEVER : HUFFMAN_ALWAYS);
    return is_ready ? context : NULL;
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
    // The head ends a zstd block, so that it has an entropy table of its own and inflates alone.
    bool fed = !ZSTD_isError(ZSTD_CCtx_setPledgedSrcSize(context, size)) &&
               feed(context, &output, (struct piece){&prefix, sizeof prefix}, ZSTD_e_continue) &&
               feed(context, &output, head, body.size ? ZSTD_e_flush : ZSTD_e_continue) &&
               feed(context, &output, body, ZSTD_e_end);
    return (struct piece){compressor->output, fed ? output.pos : 0};
}

void compressor_release(struct compressor *compressor) {
    kernel_unmap(compressor->repeats, compressor->memory_size);
    kernel_unmap(compressor->output, compressor->output_capacity);
    *compressor = (struct compressor){0};
}
