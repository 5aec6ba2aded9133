// The lengths of single calls, for each row: the extremes and, if wanted, the details.
#pragma once

#include <stdbool.h>

#include "libfmt/profile/histogram.h"
#include "libfmt/profile/longest_calls.h"

// Zeroed, they are those of no call.
struct extremes {
    uint64_t max_ns, inverted_min_ns;
};

struct length_details {
    struct histogram histogram;
    struct call_length slowest;
    uint64_t sum_ns;
};

// With details, all lengths are true ones, from entry to exit, which is what a user's log would
// show. Without, they are on the work clock, like totals.
struct lengths {
    size_t row_count;
    struct extremes *extremes;
    struct length_details **details; // NULL if they are not wanted; each is made on first need
    uint64_t *uncounted_ns; // of calls that began elsewhere: before a fork, a start or a loss
    // Of all rows together, but for [hidden]. It needs details, and a limit other than 0.
    struct longest_calls longest;
};

void lengths_init(struct lengths *lengths, size_t row_count, bool is_detailed);
void lengths_add(struct lengths *lengths, const struct call_length *call);
void lengths_merge(struct lengths *into, const struct lengths *from);
void lengths_free(struct lengths *lengths);

static inline void extremes_add(struct extremes *extremes, uint64_t ns) {
    if (__builtin_expect(ns > extremes->max_ns, 0))
        extremes->max_ns = ns;
    if (__builtin_expect(~ns > extremes->inverted_min_ns, 0))
        extremes->inverted_min_ns = ~ns;
}

// Adds a piece of the call. Threads are read one by one, so pieces need not come in time order.
static inline void call_length_extend(struct call_length *call, uint32_t thread, uint64_t work_ns,
                                      uint64_t from_ns, uint64_t to_ns) {
    call->thread = thread;
    call->work_ns += work_ns;
    call->from_ns = MINIMUM(call->from_ns, from_ns);
    call->to_ns = MAXIMUM(call->to_ns, to_ns);
}
