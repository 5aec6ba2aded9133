// Reads records out of a source, in memory that does not depend on the source's size.
#pragma once

#include "libraw/format/compressor.h"
#include "libraw/reader/source.h"
#include "libraw/reader/unpacker.h"

// Starts zeroed.
struct inflater {
    struct ZSTD_DCtx_s *context;
    const struct source *source; // of the bytes in the window
    uint64_t window_offset;
    byte_array window;
    size_t next_read_bytes; // if the caller knows how much it will want; else 0
    uint64_t ahead_offset;  // up to which the kernel has been asked to read
    uint64_t claimed_bytes; // the inflated size that the last frame claimed, which bounds its cost
};

struct record {
    uint64_t frame_size;    // 0 if no frame starts here
    uint16_t version, kind; // kind 0 is padding
    struct unpacker head, body;
};

// The bytes from `offset` on: at least `wanted`, unless the source ends first.
// They are valid until the next read.
struct piece inflater_read(struct inflater *inflater, const struct source *source, uint64_t offset,
                           size_t wanted);

struct ZSTD_DCtx_s *inflater_context(struct inflater *inflater);

bool magic_is_padding(uint32_t magic);

// The inflated size that a zstd header states, or 0 if no record could have such a header.
size_t frame_claimed_size(struct piece header);

// Returns whether an intact record starts at the offset. It then points into `content`.
bool inflate_record(struct inflater *inflater, const struct source *source, uint64_t offset,
                    byte_array *content, struct record *record);

// Whether the bytes are the start of a frame and no more, as a writer that was killed leaves them.
bool inflater_is_torn(struct inflater *inflater, const struct source *source, uint64_t offset,
                      uint64_t size);

// Takes a zstd frame from the body. Returns whether it held just `size` bytes.
bool inflate_column(struct inflater *inflater, struct unpacker *body, void *column, size_t size);

// The first offset in [from, limit) at which a frame might start, or `limit`.
uint64_t inflater_find_frame(struct inflater *inflater, const struct source *source, uint64_t from,
                             uint64_t limit);

void inflater_free(struct inflater *inflater);
