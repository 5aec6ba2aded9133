// The longest of any number of calls, and how the lengths of all are spread, in bounded memory.
#pragma once

#include <stdbool.h>

#include "libraw/base/memory.h"

// A call, or as much of it as has been seen.
struct call_length {
    uint32_t row, thread;
    uint64_t work_ns;        // while it ran
    uint64_t from_ns, to_ns; // true times; `from_ns` is kept only for details
};

static inline uint64_t call_true_ns(const struct call_length *call) {
    return call->to_ns - call->from_ns;
}

// Negative if `a` is the longer. Among equals the earlier call comes first.
int call_length_compare(const struct call_length *a, const struct call_length *b);

// Bins start at 0, 1, 2, 5, 10, 20, 50 ns and so on.
enum { BINS_PER_DECADE = 3, LENGTH_BINS = 1 + 19 * BINS_PER_DECADE };

// LENGTH_BINS itself gives the end of the last bin.
uint64_t length_bin_start_ns(size_t bin);

// Starts zeroed but for `limit`.
struct longest_calls {
    size_t limit;
    ARRAY(struct call_length) kept; // up to twice the limit, in no order, until it is trimmed
    uint64_t least_ns;              // a shorter call cannot be among the longest
    uint64_t count, bins[LENGTH_BINS];
};

void longest_calls_add(struct longest_calls *longest, const struct call_length *call);
void longest_calls_merge(struct longest_calls *into, const struct longest_calls *from);

// Leaves at most `limit` calls, longest first.
void longest_calls_trim(struct longest_calls *longest);

void longest_calls_free(struct longest_calls *longest);
