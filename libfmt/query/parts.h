// The stage that makes one call of a function and its .part clone.
//
// gcc splits f into a head, which it may inline, and f.part.0, and each has hooks of its own. An
// entry of the part straight under f goes on with that call of f. So does one that follows f's exit
// at once, since the exit hook runs before a tail call. Entered in any other way, the part is a
// call of f whose head was inlined.
#pragma once

#include "libfmt/query/stage.h"

// Starts zeroed.
struct part_state {
    index_array calls; // the root, then each open call: its function and flags
    // The last event of a call, if it is the exit of a head that may yet turn out to be a tail
    // call.
    bool has_exit;
    size_t exit_index; // in `out`
    uint32_t exited;
    bool has_calls; // since the lead-in
    // For parts_meet, as identities or 0:
    uint32_t opening_part, closing_head;
    bool is_unsure;
    struct batch out;
};

// Passes batches to the sink, and returns false if that did. An exit may wait for the next batch.
bool parts_apply(struct part_state *state, const struct trace *trace, const struct batch *in,
                 batch_sink *sink, void *context);

// Whether two neighbouring stretches of a thread, read apart, gave what they give when read as one.
bool parts_meet(const struct part_state *front, const struct part_state *back);

void parts_free(struct part_state *state);
