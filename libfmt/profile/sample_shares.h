// Turns samples into nodes of the call tree.
//
// A node's self time is measured. Its samples say only how that time divides among its own code,
// the kernel and functions with no hooks, so every total stays the sum of its parts. A sample
// outside any call has no measured time to divide, and counts as the period that it stands for.
#pragma once

#include "libfmt/profile/call_tree.h"
#include "libraw/base/index_map.h"

struct sample_sum {
    uint32_t node, row; // the row may be one of the SAMPLE_OF constants of sampled.h
    uint64_t weight_ns;
};

// Starts zeroed.
struct sample_sums {
    ARRAY(struct sample_sum) list;
    struct index_map indices;
};

void sample_sums_add(struct sample_sums *sums, uint32_t node, uint32_t row, uint64_t weight_ns);

// Call it when all calls are in the tree, before call_tree_finish. Adds the time that --drop takes
// out to `dropped_ns`. Returns false if the tree is full.
bool sample_sums_share_out(const struct sample_sums *sums, struct call_tree *tree,
                           uint64_t period_ns, uint64_t *dropped_ns);

// For each node, how much of its total was spent off the CPU. The caller frees the array.
uint64_t *sample_sums_waiting(const struct sample_sums *sums, const struct call_tree *tree);

void sample_sums_free(struct sample_sums *sums);
