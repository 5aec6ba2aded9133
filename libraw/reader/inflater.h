// Reads records out of a source, in memory that does not depend on the source's size.
#pragma once

#include "libraw/reader/dump.h"
#include "libraw/reader/unpacker.h"

// Starts zeroed.
struct inflater {
    struct ZSTD_DCtx_s *context;
    const struct source *source; // of the bytes in the window
    uint64_t window_offset;
    byte_array window;
    uint64_t claimed_bytes; // by the last frame that was tried; the work on it is in proportion
};

struct record {
    uint64_t frame_size;    // 0 if no frame starts here
    uint16_t version, kind; // kind 0 is padding
    struct unpacker head, body;
};

// Returns whether an intact record starts at the offset. It then points into `content`.
bool inflate_record(struct inflater *inflater, const struct source *source, uint64_t offset,
                    byte_array *content, struct record *record);

// Takes a zstd frame from the body. Returns whether it held just `size` bytes.
bool inflate_column(struct inflater *inflater, struct unpacker *body, void *column, size_t size);

// The first offset in [from, limit) at which a frame might start, or `limit`.
uint64_t inflater_find_frame(struct inflater *inflater, const struct source *source, uint64_t from,
                             uint64_t limit);

void inflater_free(struct inflater *inflater);
