#include "libraw/store/frame_walk.h"

#include "libraw/os/files.h"

#define FRAME_MAGIC UINT32_C(0xfd2fb528)

enum {
    WINDOW_BYTES = 512 << 10,
    MAX_FRAME_BYTES = MAX_RECORD_BYTES + (1 << 20),
    START_BYTES = 8, // enough to recognize a frame; none is shorter

    // From RFC 8878.
    SINGLE_SEGMENT_FLAG = 1 << 5,
    CHECKSUM_FLAG = 1 << 2,
    BLOCK_HEADER_BYTES = 3,
    MAX_BLOCK_BYTES = 128 << 10,
    CHECKSUM_BYTES = 4,
};

enum block_type { BLOCK_RAW, BLOCK_REPEATED_BYTE, BLOCK_COMPRESSED, BLOCK_RESERVED };

// The columns inside a record are frames too, but have no checksum.
static bool starts_frame(const uint8_t *bytes, size_t size) {
    struct padding_header words;
    if (size < START_BYTES)
        return false;
    memcpy(&words, bytes, sizeof words);
    return words.magic == PADDING_MAGIC
               ? words.size <= MAX_RECORD_BYTES
               : words.magic == FRAME_MAGIC && bytes[4] % SINGLE_SEGMENT_FLAG == CHECKSUM_FLAG;
}

struct claim {
    size_t size; // so far as the headers were read, which may be beyond the bytes at hand
    bool is_nonsense;
};

static struct claim read_headers(const uint8_t *bytes, size_t size) {
    if (!starts_frame(bytes, size))
        return (struct claim){START_BYTES, true};
    if (frame_is_padding((struct piece){bytes, size})) {
        struct padding_header header;
        memcpy(&header, bytes, sizeof header);
        return (struct claim){sizeof header + header.size, false};
    }
    unsigned size_code = bytes[4] >> 6;
    bool has_window = !(bytes[4] & SINGLE_SEGMENT_FLAG);
    size_t at = 5 + has_window + (size_code ? 1U << size_code : !has_window);
    for (bool is_last = false; !is_last;) {
        if ((at += BLOCK_HEADER_BYTES) > size)
            return (struct claim){at, false};
        uint32_t header = 0;
        memcpy(&header, bytes + at - BLOCK_HEADER_BYTES, BLOCK_HEADER_BYTES);
        enum block_type type = header >> 1 & 3;
        if (type == BLOCK_RESERVED || header >> 3 > MAX_BLOCK_BYTES || at > MAX_FRAME_BYTES)
            return (struct claim){at, true};
        at += type == BLOCK_REPEATED_BYTE ? 1 : header >> 3;
        is_last = header & 1;
    }
    return (struct claim){at + CHECKSUM_BYTES, false};
}

size_t read_first_frame(int fd, uint8_t *bytes, size_t capacity) {
    long size = KERNEL(SYS_pread64, fd, bytes, capacity, 0);
    struct claim claim = read_headers(bytes, size < 0 ? 0 : (size_t)size);
    return claim.is_nonsense || claim.size > (size_t)size ? 0 : claim.size;
}

enum verdict { IS_WHOLE, IS_TORN, IS_NO_FRAME, NEEDS_MORE };

// Judges what is at the offset, from the window as it stands.
static enum verdict judge(const struct frame_walk *walk, struct piece *found) {
    uint64_t window_end = walk->window_offset + walk->window_size;
    if (!walk->window || walk->offset < walk->window_offset ||
        walk->offset + START_BYTES > window_end)
        return NEEDS_MORE;
    const uint8_t *bytes = walk->window + (walk->offset - walk->window_offset);
    size_t size = window_end - walk->offset;
    struct claim claim = read_headers(bytes, size);
    *found = (struct piece){bytes, claim.size};
    for (size_t at = FILE_PAGE_BYTES - walk->offset % FILE_PAGE_BYTES; at < claim.size && at < size;
         at += FILE_PAGE_BYTES) {
        if (starts_frame(bytes + at, size - at)) {
            found->size = at;
            return IS_TORN;
        }
    }
    if (claim.size + (window_end < walk->end ? START_BYTES : 0) > size)
        return NEEDS_MORE;
    return claim.is_nonsense ? IS_NO_FRAME : IS_WHOLE;
}

// Moves the window to the offset, or widens it if it is there already.
static bool read_more(struct frame_walk *walk) {
    size_t size = walk->window_size && walk->window_offset == walk->offset ? 2 * walk->window_size
                                                                           : WINDOW_BYTES;
    size = size < walk->end - walk->offset ? size : walk->end - walk->offset;
    walk->window_size = 0;
    if (!scratch_reserve(&walk->window, &walk->window_capacity, size) ||
        KERNEL(SYS_pread64, walk->fd, walk->window, size, walk->offset) != (long)size)
        return false;
    walk->window_offset = walk->offset;
    walk->window_size = size;
    return true;
}

enum walk_result frame_walk_next(struct frame_walk *walk, struct piece *frame) {
    while (walk->offset < walk->end) {
        enum verdict verdict = judge(walk, frame);
        if (verdict == IS_WHOLE || verdict == IS_TORN) {
            walk->offset += frame->size;
            return verdict == IS_WHOLE ? WALK_WHOLE : WALK_TORN;
        }
        if (verdict == IS_NO_FRAME)
            walk->offset++;
        else if (walk->offset >= walk->window_offset &&
                 walk->window_offset + walk->window_size == walk->end)
            break;
        else if (!read_more(walk))
            return WALK_FAILED;
    }
    return WALK_END;
}

void frame_walk_release(struct frame_walk *walk) {
    kernel_unmap(walk->window, walk->window_capacity);
    walk->window = NULL;
    walk->window_size = walk->window_capacity = 0;
}

bool frames_copy(int fd, uint64_t offset, uint64_t end, frame_sink *sink, void *context) {
    struct frame_walk walk = {.fd = fd, .offset = offset, .end = end};
    struct piece frames, next;
    enum walk_result result;
    while ((result = frame_walk_next(&walk, &frames)) == WALK_WHOLE || result == WALK_TORN) {
        if (result == WALK_TORN)
            continue;
        for (; judge(&walk, &next) == IS_WHOLE; walk.offset += next.size)
            frames.size += next.size;
        if (!sink(context, frames))
            break;
    }
    frame_walk_release(&walk);
    return result == WALK_END;
}
