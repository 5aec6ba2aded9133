// The call tree of a selection's threads, merged, and the figures of each row.
#pragma once

#include "libfmt/profile/call_tree.h"
#include "libfmt/query/reading.h"

enum { P50, P90, P99, PERCENTILES };

struct row_figures {
    uint32_t row;
    uint64_t calls, self_ns;
    uint64_t total_ns;               // of the outermost activations
    uint64_t avg_ns, min_ns, max_ns; // over all calls; 0 if there are none
    uint64_t uncounted_ns;           // of calls that began elsewhere; not in the average
    uint64_t intervals;              // between two hooks, that make up the self time
    bool is_unresolved;              // the self time is mostly below what the clock can tell
    uint8_t estimates;               // of any of its nodes
    uint64_t cpu_ns;                 // the total less waiting, if the profile `knows_cpu`
    // Only in a detailed profile:
    uint64_t percentile_ns[PERCENTILES];
    uint64_t slowest_from_ns, slowest_to_ns;
    uint32_t slowest_thread;
};

// What a selected thread adds to a profile.
struct thread_share {
    uint32_t thread;
    bool has_calls;
    uint64_t work_ns, true_ns; // of its outermost calls
    uint64_t end_ns;           // of the last of them
};

typedef ARRAY(struct thread_share) thread_share_array;

struct profile_options {
    const struct rows *rows;
    // Adds percentiles and the slowest calls. These, avg_ns, min_ns and max_ns are then true
    // lengths, from entry to exit, with nothing subtracted.
    bool is_detailed;
};

struct profile {
    // What it was built from, and borrows:
    const struct trace *trace;
    const struct selection *selection;
    const struct rows *rows;

    struct call_tree tree;
    ARRAY(struct row_figures) figures; // of the rows in the tree, but for the root
    uint32_t *figures_of;              // for each of those rows
    thread_share_array threads;
    uint64_t calls, total_ns; // waits do not count as calls
    bool knows_cpu;           // every thread was recorded with --cpu
    uint64_t cpu_ns;
    uint64_t subtracted_ns; // what recording took, and is left out of the total
    uint64_t dropped_ns;    // what --drop took out of it
};

// Free the profile even after a failure.
bool profile_build(struct profile *profile, const struct trace *trace,
                   const struct selection *selection, struct profile_options options,
                   struct read_log *log);
void profile_free(struct profile *profile);

// Whether the self time is mostly below what the clock can tell.
bool row_is_unresolved(const struct clock_summary *clock, const struct row_figures *figures);

// What is known only from samples was called, but nobody knows how often.
static inline bool has_count(uint64_t calls, uint8_t estimates) {
    return calls || !(estimates & ESTIMATED_TOTAL);
}

// The interval between two hooks below which they distort more than they show; shifted by
// COST_SHIFT. The sampled clock makes a hook cheaper but times no truer, so it is judged like the
// precise one.
static inline uint64_t hook_disturbance(const struct clock_summary *clock) {
    const uint64_t clock_reading_ns = 10;
    return clock->hook_cost + (clock->tick_ns ? clock_reading_ns << COST_SHIFT : 0);
}
