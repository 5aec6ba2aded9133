// The stage that applies a selection's rules to each call: --focus, --exclude, --drop and --hide,
// and the hiding of functions that were skipped.
#pragma once

#include "libfmt/query/stage.h"

// Starts zeroed.
struct rule_state {
    byte_array calls; // the fate of the root, then of each open call
    byte_array spans; // whether each open span is shown
    uint64_t work_ns; // of the last event
    // What --drop has taken off the work clock so far, inside calls that are shown.
    uint64_t dropped_ns;
    struct batch out;
};

const struct batch *rules_apply(struct rule_state *state, const struct selection *selection,
                                const struct batch *in);
void rules_free(struct rule_state *state);
