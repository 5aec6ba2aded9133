// Reads a selection on all cores, for a result that can be merged.
//
// The selection is cut into portions of about equal size: several threads, or a stretch of one.
// Each is read into a state of its own, and the states are merged in order.
#pragma once

#include "libfmt/query/reading.h"

// The threads that a portion shares with its neighbours, or NO_INDEX. The lead-in of the first
// mirrors the lead-out of the portion before.
struct portion_ends {
    uint32_t continued_thread, unfinished_thread;
};

// `start` and `take` run on any core, and must not ask the trace for names.
struct portion_job {
    void *(*start)(void *context, struct portion_ends ends); // returns a state
    batch_sink *take;                                        // with that state
    // Takes over the state. `dropped_ns` is what --drop took from the calls in the portion.
    void (*merge)(void *context, void *state, uint64_t dropped_ns);
    void (*discard)(void *state);
    void *context;
};

// There is at least one portion. If `take` returns false, reading stops, and what there is is
// merged.
void portions_read(const struct trace *trace, const struct selection *selection,
                   struct read_log *log, const struct portion_job *job);
