// Segments: numbered files of frames in DUMP.live, which belong to the dump until the last process
// of the run joins them to it. Guests write one because they cannot open the dump. Under
// `keep_last` everyone does, and whoever finds the newest full starts another and drops the oldest.
//
// This is the side that reads them; segment_writer.h is the other.
#pragma once

#include "libraw/store/ledger.h"

#define SEGMENT_PREFIX "segment-"

// The dump's own and the guests'.
enum { SEGMENT_SETS = 2 };

static inline enum shelf shelf_of_ledger(size_t set) {
    return set ? SHELF_GUESTS : SHELF_OWN;
}

struct segment_name {
    char text[sizeof SEGMENT_PREFIX + DECIMAL_BYTES];
};

struct segment_name segment_name(uint64_t number);

// These two check what the ledger says, since it may be damaged.
enum shelf segment_shelf(const struct ledger *ledger);
uint64_t first_segment(const struct ledger *ledger);

// Returns a descriptor for reading, or an error.
int segment_open(const struct live_folder *folder, const struct ledger *ledger, uint64_t number);

struct segments {
    int fds[SEGMENT_SETS * MAX_SEGMENTS]; // oldest first within a set; the caller closes them
    size_t count;
    uint64_t dropped_before_ns; // 0 if nothing was dropped
    int error;                  // of a segment that exists but cannot be read
};

// Opens what is kept now. Read the spools before this and open the dump after it: frames move in
// that direction, so none is missed.
void segments_open(struct segments *segments, const char *dump_path);
void segments_open_in(struct segments *segments, const struct live_folder *folder);
