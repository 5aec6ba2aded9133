#include "libraw/reader/inflater.h"

#include <unistd.h>
#include <zstd.h>
#include <zstd_errors.h>

enum {
    READ_BYTES = 64 << 10,
    MAX_FRAME_BYTES = ZSTD_COMPRESSBOUND(MAX_RECORD_BYTES) + 1024,
    MAX_WINDOW_LOG = 25,
    CHECKSUM_FLAG = 1 << 2, // in the byte after the magic
};

// The bytes from `offset` on: at least `wanted`, unless the source ends first.
static struct piece bytes_at(struct inflater *inflater, const struct source *source,
                             uint64_t offset, size_t wanted) {
    if (source->memory)
        return (struct piece){source->memory + offset, source->size - offset};
    wanted = MINIMUM(wanted, source->size - offset);
    if (inflater->source != source || offset < inflater->window_offset ||
        offset + wanted > inflater->window_offset + inflater->window.count) {
        size_t size = MINIMUM(MAXIMUM(2 * wanted, READ_BYTES), source->size - offset);
        ARRAY_RESERVE(inflater->window, size + 1);
        ssize_t got = pread(source->fd, inflater->window.items, size, (off_t)offset);
        inflater->window.count = got < 0 ? 0 : (size_t)got;
        inflater->window_offset = offset;
        inflater->source = source;
    }
    size_t skipped = offset - inflater->window_offset;
    return (struct piece){inflater->window.items + skipped, inflater->window.count - skipped};
}

// Returns an empty piece unless a whole frame starts at the offset.
static struct piece frame_at(struct inflater *inflater, const struct source *source,
                             uint64_t offset) {
    for (size_t wanted = 32;;) {
        struct piece bytes = bytes_at(inflater, source, offset, wanted);
        size_t size = ZSTD_findFrameCompressedSize(bytes.bytes, bytes.size);
        if (!ZSTD_isError(size))
            return (struct piece){bytes.bytes, size};
        if (ZSTD_getErrorCode(size) != ZSTD_error_srcSize_wrong || bytes.size < wanted ||
            bytes.size >= MAX_FRAME_BYTES)
            return (struct piece){0};
        wanted = bytes.size + 1;
    }
}

// Inflates only as many blocks as hold the prefix and the head. Returns their size, or 0.
static size_t inflate_head(ZSTD_DCtx *context, struct piece frame, byte_array *content,
                           size_t content_size) {
    ZSTD_DCtx_reset(context, ZSTD_reset_session_only);
    ZSTD_inBuffer input = {frame.bytes, 0, 0};
    ZSTD_outBuffer output = {content->items, content_size, 0};
    struct record_prefix prefix = {0};
    for (size_t hint = 1; output.pos < sizeof prefix + prefix.head_size;) {
        if (!hint || input.size == frame.size)
            return 0;
        input.size = MINIMUM(input.size + hint, frame.size);
        hint = ZSTD_decompressStream(context, &output, &input);
        if (ZSTD_isError(hint))
            return 0;
        if (output.pos >= sizeof prefix) {
            memcpy(&prefix, content->items, sizeof prefix);
            if (prefix.magic != FORMAT_MAGIC)
                return 0;
        }
    }
    return output.pos;
}

bool inflate_record(struct inflater *inflater, const struct source *source, uint64_t offset,
                    enum inflate_depth depth, byte_array *content, struct record *record) {
    struct piece frame = frame_at(inflater, source, offset);
    *record = (struct record){.frame_size = frame.size};
    if (!frame.size)
        return false;
    uint32_t magic;
    memcpy(&magic, frame.bytes, sizeof magic);
    if ((magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START)
        return true;

    struct record_prefix prefix;
    unsigned long long content_size = ZSTD_getFrameContentSize(frame.bytes, frame.size);
    if (magic != ZSTD_MAGICNUMBER || content_size < sizeof prefix ||
        content_size > MAX_RECORD_BYTES || !(((const uint8_t *)frame.bytes)[4] & CHECKSUM_FLAG))
        return false;
    if (!inflater->context) {
        inflater->context = checked(ZSTD_createDCtx());
        ZSTD_DCtx_setParameter(inflater->context, ZSTD_d_windowLogMax, MAX_WINDOW_LOG);
    }
    ARRAY_RESERVE(*content, content_size);
    size_t size = 0;
    if (depth == INFLATE_EVENTS_HEAD) {
        if (!(size = inflate_head(inflater->context, frame, content, content_size)))
            return false;
        memcpy(&prefix, content->items, sizeof prefix);
        if (prefix.kind != RECORD_EVENTS || prefix.version != FORMAT_VERSION)
            size = 0;
    }
    bool whole = !size;
    if (whole)
        size = ZSTD_decompressDCtx(inflater->context, content->items, content_size, frame.bytes,
                                   frame.size);
    if (ZSTD_isError(size) || size < sizeof prefix)
        return false;

    memcpy(&prefix, content->items, sizeof prefix);
    record->version = prefix.version;
    record->kind = prefix.kind;
    record->body = unpacker_over(content->items + sizeof prefix, size - sizeof prefix);
    record->head = unpack_bytes(&record->body, prefix.head_size);
    if (prefix.magic == FORMAT_MAGIC && prefix.version > FORMAT_VERSION)
        return true; // nothing more is known of it
    return prefix.magic == FORMAT_MAGIC && prefix.version && !record->head.failed &&
           (whole || head_check(record->head.at, prefix.head_size) == prefix.head_check);
}

uint64_t inflater_find_frame(struct inflater *inflater, const struct source *source, uint64_t from,
                             uint64_t limit) {
    const uint32_t magic = ZSTD_MAGICNUMBER;
    while (from < limit) {
        struct piece bytes = bytes_at(inflater, source, from, sizeof magic);
        if (bytes.size < sizeof magic)
            break;
        const uint8_t *found = memmem(bytes.bytes, bytes.size, &magic, sizeof magic);
        if (found)
            return MINIMUM(limit, from + (uint64_t)(found - (const uint8_t *)bytes.bytes));
        from += bytes.size - (sizeof magic - 1);
    }
    return limit;
}

void inflater_free(struct inflater *inflater) {
    ZSTD_freeDCtx(inflater->context);
    free(inflater->window.items);
    *inflater = (struct inflater){0};
}
