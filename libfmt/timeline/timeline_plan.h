// A first pass for a timeline: which calls fit the budget, and which spans and marks need care.
//
// Calls, stalls and spans are numbered in the order in which they begin, the same in each pass.
#pragma once

#include "libfmt/timeline/pairing.h"
#include "libfmt/timeline/timeline.h"

struct timeline_costs {
    const uint32_t *call_bytes; // for each function; FUNCTION_ROOT's is that of a stall
    const uint32_t *name_bytes; // what its first call in each thread takes besides
    // The bytes of a mark, a span's beginning or a span's end, at the most.
    size_t (*mark_bytes)(void *context, const struct batch *batch, size_t index);
    void *context;
    uint64_t fixed_bytes, track_bytes;
};

struct candidate {
    uint64_t duration_ns, number;
    uint32_t function, thread;
};

typedef ARRAY(uint64_t) number_array;

struct timeline_plan {
    bool keeps_all;
    ARRAY(struct candidate) kept; // by number
    number_array straddlers;      // spans that do not nest with the calls, by number
    struct pairing pairing;
    uint64_t calls;       // those long enough for `min_duration_ns`
    uint64_t over_budget; // how many of them are cut
    uint64_t longest_cut_ns;
    bool marks_exceed_budget;
};

// A budget of 0 is no limit.
void timeline_plan_build(struct timeline_plan *plan, const struct timeline *timeline,
                         const struct timeline_costs *costs, uint64_t budget,
                         uint64_t min_duration_ns);
void timeline_plan_free(struct timeline_plan *plan);
