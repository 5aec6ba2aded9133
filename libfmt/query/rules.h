// The stage that applies the rules of --focus, --exclude and --hide to each call.
#pragma once

#include "libfmt/query/stage.h"

// Starts zeroed.
struct rule_state {
    byte_array calls, spans; // the fate of each open one
    size_t focused, excluded, visible, shown;
    struct batch out;
};

const struct batch *rules_apply(struct rule_state *state, const struct selection *selection,
                                const struct batch *in);
void rules_free(struct rule_state *state);
