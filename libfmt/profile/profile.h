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
    uint64_t intervals;              // between two hooks, that make up the self time
    // Only in a detailed profile:
    uint64_t percentile_ns[PERCENTILES];
    uint64_t slowest_from_ns, slowest_to_ns;
    uint32_t slowest_thread;
};

struct profile_options {
    const struct rows *rows;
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
    uint64_t calls, total_ns;
    uint64_t subtracted_ns; // what recording took, and is left out of the total
};

// Free the profile even after a failure.
bool profile_build(struct profile *profile, const struct trace *trace,
                   const struct selection *selection, struct profile_options options,
                   struct read_log *log);
void profile_free(struct profile *profile);
