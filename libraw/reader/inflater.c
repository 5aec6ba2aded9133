#include "libraw/reader/inflater.h"

#include <unistd.h>
#include <zstd.h>
#include <zstd_errors.h>

enum {
    READ_BYTES = 64 << 10,
    MAX_HEADER_BYTES = 18,
    FRAME_SLACK_BYTES = 1024,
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

// Returns an empty piece unless a whole frame of at most `limit` bytes starts at the offset.
static struct piece frame_at(struct inflater *inflater, const struct source *source,
                             uint64_t offset, size_t limit) {
    for (size_t wanted = MAX_HEADER_BYTES;;) {
        struct piece bytes = bytes_at(inflater, source, offset, wanted);
        size_t size = ZSTD_findFrameCompressedSize(bytes.bytes, MINIMUM(bytes.size, limit));
        if (!ZSTD_isError(size))
            return (struct piece){bytes.bytes, size};
        if (ZSTD_getErrorCode(size) != ZSTD_error_srcSize_wrong || bytes.size < wanted ||
            bytes.size >= limit)
            return (struct piece){0};
        wanted = bytes.size + 1;
    }
}

// Returns the size, or an error code of zstd's, which is no size.
static size_t inflate(struct inflater *inflater, struct piece frame, void *content,
                      size_t capacity) {
    inflater->context = inflater->context ?: checked(ZSTD_createDCtx());
    return ZSTD_decompressDCtx(inflater->context, content, capacity, frame.bytes, frame.size);
}

bool inflate_record(struct inflater *inflater, const struct source *source, uint64_t offset,
                    byte_array *content, struct record *record) {
    *record = (struct record){0};
    inflater->claimed_bytes = 0;
    struct piece header = bytes_at(inflater, source, offset, MAX_HEADER_BYTES);
    uint32_t words[2]; // the magic; then flags, or the size of padding
    if (header.size < sizeof words)
        return false;
    memcpy(words, header.bytes, sizeof words);
    if ((words[0] & ZSTD_MAGIC_SKIPPABLE_MASK) == ZSTD_MAGIC_SKIPPABLE_START) {
        record->frame_size = sizeof words + words[1];
        return words[1] <= MAX_RECORD_BYTES && record->frame_size <= source->size - offset;
    }

    struct record_prefix prefix;
    unsigned long long content_size = ZSTD_getFrameContentSize(header.bytes, header.size);
    if (words[0] != ZSTD_MAGICNUMBER || !(words[1] & CHECKSUM_FLAG) ||
        content_size < sizeof prefix || content_size > MAX_RECORD_BYTES)
        return false;
    inflater->claimed_bytes = content_size;
    struct piece frame =
        frame_at(inflater, source, offset, ZSTD_COMPRESSBOUND(content_size) + FRAME_SLACK_BYTES);
    if (!(record->frame_size = frame.size))
        return false;
    ARRAY_RESERVE(*content, content_size);
    size_t size = inflate(inflater, frame, content->items, content_size);
    if (size != content_size)
        return false;

    memcpy(&prefix, content->items, sizeof prefix);
    record->version = prefix.version;
    record->kind = prefix.kind;
    record->body = unpacker_over(content->items + sizeof prefix, size - sizeof prefix);
    record->head = unpack_bytes(&record->body, prefix.head_size);
    if (prefix.magic == FORMAT_MAGIC && prefix.version > FORMAT_VERSION)
        return true; // nothing more is known of it
    return prefix.magic == FORMAT_MAGIC && prefix.version && !record->head.failed;
}

bool inflate_column(struct inflater *inflater, struct unpacker *body, void *column, size_t size) {
    struct unpacker frame =
        unpack_bytes(body, ZSTD_findFrameCompressedSize(body->at, unpacker_left(body)));
    return !frame.failed &&
           inflate(inflater, (struct piece){frame.at, unpacker_left(&frame)}, column, size) == size;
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
