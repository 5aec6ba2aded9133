// The one filter between the reader and every report: what a selection leaves of a thread's
// batches.
#pragma once

#include "libfmt/query/rules.h"
#include "libfmt/query/window.h"

// Follows one thread at a time. Starts zeroed but for the first two.
struct filter {
    const struct trace *trace;
    const struct selection *selection;
    struct window_state window;
    struct rule_state rules;
};

// The result is valid until the next call, and as long as `batch`.
const struct batch *filter_apply(struct filter *filter, const struct batch *batch);

void filter_free(struct filter *filter);
