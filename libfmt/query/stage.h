// What the stages of the filter share. A stage takes a thread's batches in order, and gives a batch
// of its own for each, which keeps the promises of events.h.
#pragma once

#include "libfmt/query/selection.h"
#include "libraw/reader/events.h"

// The output borrows the input's marks.
static inline void stage_start_output(struct batch *out, const struct batch *in) {
    out->thread = in->thread;
    out->is_first = in->is_first;
    out->is_last = in->is_last;
    out->track = in->track;
    out->marks = in->marks;
    out->count = 0;
}

static inline void stage_free_output(struct batch *out) {
    out->marks.items = NULL;
    batch_free(out);
}

static inline void stage_copy_event(struct batch *out, const struct batch *in, size_t i) {
    uint32_t event = in->events[i];
    batch_add(out, event, in->time_ns[i], in->work_ns[i],
              event_kind(event) > EVENT_EXIT ? in->extra[i] : 0);
}
