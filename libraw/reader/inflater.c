#include "libraw/reader/inflater.h"

#include <unistd.h>
#include <zstd.h>
#include <zstd_errors.h>

enum {
    READ_BYTES = 64 << 10,
    FRAME_SLACK_BYTES = 1024,
    CHECKSUM_FLAG = 1 << 2, // in the byte after the magic
};

struct piece inflater_read(struct inflater *inflater, const struct source *source, uint64_t offset,
                           size_t wanted) {
    if (source->memory)
        return (struct piece){source->memory + offset, source->size - offset};
    wanted = MINIMUM(wanted, source->size - offset);
    if (inflater->source != source || offset < inflater->window_offset ||
        offset + wanted > inflater->window_offset + inflater->window.count) {
        size_t size = inflater->next_read_bytes >= wanted ? inflater->next_read_bytes
                                                          : MAXIMUM(2 * wanted, READ_BYTES);
        size = MINIMUM(size, source->size - offset);
        ARRAY_RESERVE(inflater->window, size + 1);
        ssize_t got = pread(source->fd, inflater->window.items, size, (off_t)offset);
        inflater->window.count = got < 0 ? 0 : (size_t)got;
        inflater->window_offset = offset;
        inflater->source = source;
    }
    size_t skipped = offset - inflater->window_offset;
    return (struct piece){inflater->window.items + skipped, inflater->window.count - skipped};
}

// Returns an empty piece unless a whole frame of at most `limit` bytes starts at the offset.
static struct piece frame_at(struct inflater *inflater, const struct source *source,
                             uint64_t offset, size_t limit) {
    for (size_t wanted = MAX_HEADER_BYTES;;) {
        struct piece bytes = inflater_read(inflater, source, offset, wanted);
        size_t size = ZSTD_findFrameCompressedSize(bytes.bytes, MINIMUM(bytes.size, limit));
        if (!ZSTD_isError(size))
            return (struct piece){bytes.bytes, size};
        if (ZSTD_getErrorCode(size) != ZSTD_error_srcSize_wrong || bytes.size < wanted ||
            bytes.size >= limit)
            return (struct piece){0};
        wanted = bytes.size + 1;
    }
}

ZSTD_DCtx *inflater_context(struct inflater *inflater) {
    return inflater->context = inflater->context ?: checked(ZSTD_createDCtx());
}

// Returns whether the frame is intact, and holds just `size` bytes.
static bool inflate(struct inflater *inflater, struct piece frame, void *content, size_t size) {
    size_t result =
        ZSTD_decompressDCtx(inflater_context(inflater), content, size, frame.bytes, frame.size);
    return !ZSTD_isError(result) && result == size;
}

bool magic_is_padding(uint32_t magic) {
    return (magic & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START;
}

size_t frame_claimed_size(struct piece header) {
    const uint32_t magic = ZSTD_MAGICNUMBER;
    if (header.size <= sizeof magic || memcmp(header.bytes, &magic, sizeof magic) != 0 ||
        !(((const uint8_t *)header.bytes)[sizeof magic] & CHECKSUM_FLAG))
        return 0;
    // zstd's values for an error and for an unknown size are beyond the limit too.
    unsigned long long size = ZSTD_getFrameContentSize(header.bytes, header.size);
    return size >= sizeof(struct record_prefix) && size <= MAX_RECORD_BYTES ? size : 0;
}

static size_t frame_size_limit(size_t content_size) {
    return ZSTD_COMPRESSBOUND(content_size) + FRAME_SLACK_BYTES;
}

bool inflate_record(struct inflater *inflater, const struct source *source, uint64_t offset,
                    byte_array *content, struct record *record) {
    *record = (struct record){0};
    struct piece header = inflater_read(inflater, source, offset, MAX_HEADER_BYTES);
    size_t size = inflater->claimed_bytes = frame_claimed_size(header);
    uint32_t padding[2]; // the magic and the size
    if (!size && header.size >= sizeof padding) {
        memcpy(padding, header.bytes, sizeof padding);
        if (!magic_is_padding(padding[0]))
            return false;
        record->frame_size = sizeof padding + padding[1];
        return padding[1] <= MAX_RECORD_BYTES && record->frame_size <= source->size - offset;
    }
    struct piece frame =
        size ? frame_at(inflater, source, offset, frame_size_limit(size)) : (struct piece){0};
    if (!(record->frame_size = frame.size))
        return false;
    ARRAY_RESERVE(*content, size);
    if (!inflate(inflater, frame, content->items, size))
        return false;

    struct record_prefix prefix;
    memcpy(&prefix, content->items, sizeof prefix);
    record->version = prefix.version;
    record->kind = prefix.kind;
    record->body = unpacker_over(content->items + sizeof prefix, size - sizeof prefix);
    record->head = unpack_bytes(&record->body, prefix.head_size);
    if (prefix.magic == FORMAT_MAGIC && prefix.version > FORMAT_VERSION)
        return true; // nothing more is known of it
    return prefix.magic == FORMAT_MAGIC && prefix.version && !record->head.failed;
}

bool inflater_is_torn(struct inflater *inflater, const struct source *source, uint64_t offset,
                      uint64_t size) {
    const uint32_t magic = ZSTD_MAGICNUMBER;
    struct piece header = inflater_read(inflater, source, offset, MAX_HEADER_BYTES);
    if (size < MAX_HEADER_BYTES)
        return header.size >= size &&
               memcmp(header.bytes, &magic, MINIMUM(size, sizeof magic)) == 0;
    size_t claimed = frame_claimed_size(header);
    if (!claimed || size > frame_size_limit(claimed))
        return false;
    struct piece bytes = inflater_read(inflater, source, offset, size);
    size_t result = ZSTD_findFrameCompressedSize(bytes.bytes, MINIMUM(bytes.size, size));
    return ZSTD_getErrorCode(result) == ZSTD_error_srcSize_wrong;
}

bool inflate_column(struct inflater *inflater, struct unpacker *body, void *column, size_t size) {
    struct piece frame = {body->at, ZSTD_findFrameCompressedSize(body->at, unpacker_left(body))};
    return !ZSTD_isError(frame.size) && !unpack_bytes(body, frame.size).failed &&
           inflate(inflater, frame, column, size);
}

uint64_t inflater_find_frame(struct inflater *inflater, const struct source *source, uint64_t from,
                             uint64_t limit) {
    const uint32_t magic = ZSTD_MAGICNUMBER;
    while (from < limit) {
        struct piece bytes = inflater_read(inflater, source, from, sizeof magic);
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
