#include "libraw/reader/skim.h"

#include <fcntl.h>
#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include "libraw/format/head_checksum.h"

enum {
    MIN_SKIMMED_BYTES = 2048,     // a smaller record inflates as fast as its head
    HEAD_READ_BYTES = 1536,       // holds most heads
    READ_AHEAD_BYTES = 128 << 10, // the kernel may take no more at a time
    AHEAD_BYTES = 8 * READ_AHEAD_BYTES,
};

static bool inflate_next(ZSTD_DCtx *context, ZSTD_inBuffer *input, void *bytes, size_t size) {
    ZSTD_outBuffer output = {bytes, size, 0};
    return !ZSTD_isError(ZSTD_decompressStream(context, &output, input)) && output.pos == size;
}

// Reads that skip look random to the kernel, which would fetch each from the disk by itself.
static void read_ahead(struct inflater *inflater, const struct source *source, uint64_t offset) {
    if (inflater->ahead_offset < offset || inflater->source != source)
        inflater->ahead_offset = offset;
    for (; !source->memory && inflater->ahead_offset < offset + AHEAD_BYTES;
         inflater->ahead_offset += READ_AHEAD_BYTES)
        posix_fadvise(source->fd, (off_t)inflater->ahead_offset, READ_AHEAD_BYTES,
                      POSIX_FADV_WILLNEED);
}

static uint32_t word_at(struct inflater *inflater, const struct source *source, uint64_t offset) {
    uint32_t word = 0;
    struct piece bytes =
        inflater_read(inflater, source, MINIMUM(offset, source->size), sizeof word);
    if (bytes.size >= sizeof word)
        memcpy(&word, bytes.bytes, sizeof word);
    return word;
}

// A zstd block opens with 24 bits: whether it is the last, its type, and its size (RFC 8878).
static uint64_t block_end(struct inflater *inflater, const struct source *source, uint64_t offset,
                          bool *is_last) {
    enum { HEADER_BYTES = 3, ONE_BYTE_REPEATED = 1 };
    uint32_t header = word_at(inflater, source, offset) & 0xffffff;
    *is_last = header & 1;
    return offset + HEADER_BYTES + ((header >> 1 & 3) == ONE_BYTE_REPEATED ? 1 : header >> 3);
}

// Inflates the first block, which must be the prefix and the head of a frame of events.
static bool inflate_first_block(struct inflater *inflater, struct piece bytes, byte_array *content,
                                struct record *record) {
    ZSTD_DCtx *context = inflater_context(inflater);
    ZSTD_inBuffer input = {bytes.bytes, bytes.size, 0};
    struct record_prefix prefix;
    uint32_t checksum;
    if (ZSTD_isError(ZSTD_DCtx_reset(context, ZSTD_reset_session_only)) ||
        !inflate_next(context, &input, &prefix, sizeof prefix) || prefix.magic != FORMAT_MAGIC ||
        prefix.kind != RECORD_EVENTS || prefix.version != record_version(RECORD_EVENTS) ||
        prefix.head_size <= sizeof checksum || prefix.head_size > ZSTD_BLOCKSIZE_MAX)
        return false;
    ARRAY_RESERVE(*content, prefix.head_size);
    if (!inflate_next(context, &input, content->items, prefix.head_size))
        return false;
    size_t checked_size = prefix.head_size - sizeof checksum;
    memcpy(&checksum, content->items + checked_size, sizeof checksum);
    *record = (struct record){0, prefix.version, prefix.kind,
                              .head = unpacker_over(content->items, prefix.head_size)};
    return checksum == head_checksum(content->items, checked_size);
}

static bool skim(struct inflater *inflater, const struct source *source, uint64_t offset,
                 byte_array *content, struct record *record) {
    enum { MAX_BLOCKS = 16, CHECKSUM_BYTES = 4 };
    struct piece bytes = inflater_read(inflater, source, offset, MAX_HEADER_BYTES);
    if (frame_claimed_size(bytes) < MIN_SKIMMED_BYTES)
        return false;
    size_t header_size = ZSTD_frameHeaderSize(bytes.bytes, bytes.size);
    if (ZSTD_isError(header_size))
        return false;
    bool is_last;
    uint64_t end = block_end(inflater, source, offset + header_size, &is_last);
    bytes = inflater_read(inflater, source, offset, end - offset);
    bytes.size = MINIMUM(bytes.size, end - offset);
    if (!inflate_first_block(inflater, bytes, content, record))
        return false;
    for (int blocks = 1; !is_last && blocks < MAX_BLOCKS; blocks++)
        end = block_end(inflater, source, end, &is_last);
    record->frame_size = end + CHECKSUM_BYTES - offset;
    // A frame that was cut short claims bytes of those after it, and so ends in the middle of one.
    uint32_t next = word_at(inflater, source, offset + record->frame_size);
    return is_last && (next == ZSTD_MAGICNUMBER || magic_is_padding(next));
}

bool inflate_head(struct inflater *inflater, const struct source *source, uint64_t offset,
                  byte_array *content, struct record *record) {
    read_ahead(inflater, source, offset);
    inflater->next_read_bytes = HEAD_READ_BYTES;
    bool is_read = skim(inflater, source, offset, content, record);
    inflater->next_read_bytes = 0;
    return is_read;
}
