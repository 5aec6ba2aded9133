// What reading a dump found wrong or mended. Opening finds some of it, and decoders the rest.
#pragma once

#include <stdbool.h>

#include "libraw/base/memory.h"
#include "libraw/format/format.h"

struct damage {
    uint32_t source;
    uint64_t offset, size;
};

// Starts zeroed.
struct findings {
    ARRAY(struct damage) damage; // the first few
    uint64_t damaged_places, damaged_bytes;
    uint64_t missing_frames; // that were written, and are not there
    bool lacks_run_ending;   // every process has ended, but `record` did not say so
    uint64_t lost_events, lost_ns;
    uint64_t forced_exits, stray_exits;
    uint64_t unfinished_calls, unfinished_spans;
    uint64_t misuses[MISUSES];
};

void findings_add_damage(struct findings *findings, struct damage damage);
void findings_merge(struct findings *into, const struct findings *from);
void findings_free(struct findings *findings);
