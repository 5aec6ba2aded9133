// The one filter between the reader and every report: what a selection leaves of a thread's
// batches. Its stages, in order: parts.h, cpu_weaver.h, window.h, rules.h.
#pragma once

#include "libfmt/query/parts.h"
#include "libfmt/query/rules.h"
#include "libfmt/query/window.h"
#include "libraw/reader/cpu_weaver.h"

// Follows one thread at a time. Starts zeroed but for the first four.
struct filter {
    const struct trace *trace;
    const struct selection *selection;
    batch_sink *sink;
    void *context;
    struct part_state parts;
    struct cpu_weaver weaver;
    struct window_state window;
    struct rule_state rules;
};

// Passes what is left of the batch to the sink. Returns false if the sink did.
bool filter_apply(struct filter *filter, const struct batch *batch);

// Moves the damage that the stages have found to `findings`.
void filter_take_findings(struct filter *filter, struct findings *findings);

void filter_free(struct filter *filter);
