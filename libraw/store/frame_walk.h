// Finds the frames in a file that others may be appending to, without inflating them.
//
// When a writer is killed, or the disk is full, its write stops at the end of a page, and the next
// writer's frame starts there. So a frame is torn if another starts at a page boundary inside it.
#pragma once

#include "libraw/format/compressor.h"

enum { FILE_PAGE_BYTES = 4096 };

#define PADDING_MAGIC UINT32_C(0x184d2a50) // a skippable frame of zstd

struct padding_header {
    uint32_t magic, size; // of what follows
};

// Set the first three fields, and zero the rest.
struct frame_walk {
    int fd;
    uint64_t offset; // the start of a frame, or of a page
    uint64_t end;
    uint8_t *window;
    size_t window_size, window_capacity;
    uint64_t window_offset;
};

enum walk_result {
    WALK_WHOLE,
    WALK_TORN,
    WALK_END, // if the offset is short of the end, the last frame is torn or still being written
    WALK_FAILED,
};

// Gives the next frame, valid until the next call, and moves past it. It skips what is no frame.
enum walk_result frame_walk_next(struct frame_walk *walk, struct piece *frame);

void frame_walk_release(struct frame_walk *walk);

// Returns its size, or 0 unless the file starts with a whole frame that fits.
size_t read_first_frame(int fd, uint8_t *bytes, size_t capacity);

static inline bool frame_is_padding(struct piece frame) {
    return *(const uint8_t *)frame.bytes == (uint8_t)PADDING_MAGIC;
}

// Returns whether to go on.
typedef bool frame_sink(void *context, struct piece frame);

// Passes on the whole frames from `offset` to `end`, many in one piece. Returns false if
// the sink did, or the file could not be read.
bool frames_copy(int fd, uint64_t offset, uint64_t end, frame_sink *sink, void *context);
