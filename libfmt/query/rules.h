// The stage that applies a selection's rules to each call: --focus, --exclude, --drop and --hide,
// and the hiding of functions that were skipped.
#pragma once

#include "libfmt/query/stage.h"

// An open call whose fate may differ from its caller's. Its plain callees, and theirs, share its
// fate and are only counted: those that have no rules, or none that changes what they pass on.
struct ruled_call {
    uint8_t fate;
    ptrdiff_t plain_depth;
    uint64_t plain_hidden; // a bit for each, the innermost lowest
};

// Starts zeroed.
struct rule_state {
    ARRAY(struct ruled_call) calls; // the root comes first
    byte_array spans;               // the fate of each open one
    uint64_t drop_start_ns;         // on the work clock, while a dropped call is open
    // What --drop has taken off the work clock so far, inside calls that are shown.
    uint64_t dropped_ns;
    struct batch out;
};

const struct batch *rules_apply(struct rule_state *state, const struct selection *selection,
                                const struct batch *in);
void rules_free(struct rule_state *state);
