// --snapshot-if: finds the calls and spans that took too long.
//
// A call may begin in one excerpt and end many later. Excerpts come from the dump and from blocks
// that are still being filled, so they may overlap, and come out of order. Each is boiled down to
// the moves of watched functions, and these are applied in the order of the thread's events, once.
#pragma once

#include "cli/record/policy/excerpt.h"
#include "cli/record/policy/thread_table.h"

struct stall {
    const char *name;
    uint32_t pid, tid;
    uint64_t start_ns, end_ns; // CLOCK_MONOTONIC
};

// Starts zeroed but for `known`.
struct stalls {
    const struct known_functions *known;
    ARRAY(struct stall) found; // for the caller to take
    struct thread_table threads;
    index_array open[2]; // the calls and the spans, while an excerpt is walked
};

void stalls_take_excerpt(struct stalls *stalls, const struct excerpt *excerpt, uint64_t now_ns);

// Whether the block has events that have not been seen. It also shows that the thread is alive.
bool stalls_has_news(struct stalls *stalls, uint64_t process_key, const struct spool_block *block);

// Stops waiting for the excerpts that have been missing since before that time.
void stalls_pass_over_gaps(struct stalls *stalls, uint64_t before_ns);

// Forgets the threads that have not shown since the last call.
void stalls_forget_ended(struct stalls *stalls);

void stalls_free(struct stalls *stalls);
