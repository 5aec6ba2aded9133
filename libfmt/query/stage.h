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
    out->is_lead_in = in->is_lead_in;
    out->is_lead_out = in->is_lead_out;
    out->track = in->track;
    out->marks = in->marks;
    out->count = 0;
}

static inline void stage_free_output(struct batch *out) {
    out->marks.items = NULL;
    batch_free(out);
}

// Plain entries and exits have none.
static inline uint64_t stage_extra(const struct batch *in, size_t i) {
    return event_kind(in->events[i]) > EVENT_EXIT ? in->extra[i] : 0;
}

static inline void stage_copy_event(struct batch *out, const struct batch *in, size_t i) {
    batch_add(out, in->events[i], in->time_ns[i], in->work_ns[i], stage_extra(in, i));
}

static inline void stage_copy_plain_events(struct batch *out, const struct batch *in, size_t first,
                                           size_t count) {
    batch_reserve(out, count);
    memcpy(out->events + out->count, in->events + first, count * sizeof *out->events);
    memcpy(out->time_ns + out->count, in->time_ns + first, count * sizeof *out->time_ns);
    memcpy(out->work_ns + out->count, in->work_ns + first, count * sizeof *out->work_ns);
    out->count += count;
}
