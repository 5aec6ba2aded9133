// Turns a record into one checksummed zstd frame, in memory that it maps itself.
#pragma once

#include <stdbool.h>

#include "libraw/format/format.h"
#include "libraw/format/packer.h"

// Starts zeroed. One thread at a time may use it.
struct compressor {
    struct repeats *repeats; // followed by the context
    void *context;
    size_t memory_size;
    uint8_t *output;
    size_t output_capacity;
};

struct piece {
    const void *bytes;
    size_t size;
};

// What there is to gain from a column.
enum redundancy {
    REPEATED_CODES,
    RUNS,
    FEW_VALUES, // in no order: repeats would be many and short, and cost more than they save
};

// Packs a column as a zstd frame of its own, with no checksum.
void compress_column(struct compressor *compressor, struct piece column, enum redundancy redundancy,
                     struct packer *packer);

// Returns the frame, valid until the next call, or an empty piece when out of memory.
struct piece compress_record(struct compressor *compressor, enum record_kind kind,
                             struct piece head, struct piece body);

void compressor_release(struct compressor *compressor);

// Makes `*buffer` hold at least `size` bytes; if it has to grow, it is all zeros afterwards.
bool scratch_reserve(uint8_t **buffer, size_t *capacity, size_t size);
