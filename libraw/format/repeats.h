// Finds the repeats in a column of codes, for zstd to encode.
//
// zstd's fast search takes the latest place that shares seven bytes. In recursive code that is
// nearly always a short repeat, and it finds ten times as many as it needs.
#pragma once

#define ZSTD_STATIC_LINKING_ONLY
#include <zstd.h>

#include "libraw/format/format.h"

enum { SHORT_REPEAT = 4, PLACE_BITS = 12 };

// Needs no preparing: an old place is only a bad guess.
struct repeats {
    uint16_t long_places[1 << PLACE_BITS], short_places[1 << PLACE_BITS];
    ZSTD_Sequence found[MAX_FRAME_EVENTS / SHORT_REPEAT];
};

// Returns how many it found.
size_t repeats_find(struct repeats *repeats, const uint16_t *codes, size_t count);
