// A thread's open calls and spans, and the entries and exits that keep them properly nested.
//
// A span need not nest with the calls. If its function returns first, the span moves out to the
// caller; if it ends inside a call that began after it, it lasts in the tree until that returns.
#pragma once

#include "libraw/reader/batch.h"

struct open_span {
    uint32_t function;
    uint64_t serial;
    uint64_t parked_under; // the key of the suspended call that it lies in, or 0
};

// A span as the tree has it.
struct nested_span {
    uint32_t function;
    uint32_t depth; // how many calls lie outside it
    uint64_t serial;
    bool has_ended;
};

// Starts zeroed. Others may read the fields, but only this module writes them.
struct nesting {
    struct batch *batch;
    uint64_t time_ns, work_ns; // which the next events get
    uint64_t clock_offset_ns;  // added to the times that go into the batch

    ARRAY(uint32_t) calls; // calls[0] is FUNCTION_ROOT; `count` is unused
    uint32_t depth;
    uint32_t unknown_at, unknown_count; // one FUNCTION_UNKNOWN stands for that many calls
    ARRAY(struct open_span) open;
    ARRAY(struct nested_span) nested;
    uint64_t last_serial;
};

// Forgets whatever is open.
void nesting_start(struct nesting *nesting, uint64_t time_ns, uint64_t clock_offset_ns);

static inline void nesting_emit_to(struct nesting *nesting, struct batch *batch) {
    nesting->batch = batch;
}

// Makes room for so many more calls.
void nesting_begin_frame(struct nesting *nesting, uint64_t first_event, size_t more_calls);

static inline void nesting_pass(struct nesting *nesting, uint64_t time_ns, uint64_t work_ns) {
    nesting->time_ns += time_ns;
    nesting->work_ns += work_ns;
}

// Lets time pass with no hook in it.
static inline void nesting_pass_until(struct nesting *nesting, uint64_t time_ns) {
    if (time_ns > nesting->time_ns)
        nesting_pass(nesting, time_ns - nesting->time_ns, time_ns - nesting->time_ns);
}

// Plain entries and exits need none of this module's logic, so a caller may write a run of them
// itself, straight into the stack and the batch.
struct plain_run {
    uint32_t *top;         // the innermost function; the caller may write one place above it
    const uint32_t *floor; // an exit that would take `top` below it must go through nesting_leave
    uint32_t *events;
    uint64_t *time_ns, *work_ns;
};

static inline struct plain_run nesting_begin_run(struct nesting *nesting, size_t most_events) {
    struct batch *batch = nesting->batch;
    const struct nested_span *span = nesting->nested.count ? &ARRAY_LAST(nesting->nested) : NULL;
    uint32_t floor = MAXIMUM(nesting->unknown_at, span ? span->depth + span->has_ended : 0);
    batch_reserve(batch, most_events);
    return (struct plain_run){nesting->calls.items + nesting->depth, nesting->calls.items + floor,
                              batch->events + batch->count, batch->time_ns + batch->count,
                              batch->work_ns + batch->count};
}

static inline void nesting_end_run(struct nesting *nesting, size_t event_count,
                                   const uint32_t *top) {
    nesting->batch->count += event_count;
    nesting->depth = (uint32_t)(top - nesting->calls.items);
}

// The depth in the program, which FUNCTION_UNKNOWN makes greater than that of `calls`.
static inline uint64_t nesting_true_depth(const struct nesting *nesting) {
    return (uint64_t)nesting->depth + (nesting->unknown_at ? nesting->unknown_count - 1 : 0);
}

void nesting_emit(struct nesting *nesting, enum event_kind kind, uint32_t function, uint64_t extra);

#define PAUSE_TOKEN UINT64_MAX // for what a pause in recording suspends

// `token` ties a resume to its suspend; 0 for none.
void nesting_enter(struct nesting *nesting, enum event_kind kind, uint32_t function,
                   uint64_t token);
void nesting_leave(struct nesting *nesting, enum event_kind kind, uint64_t token);

// Enters one FUNCTION_UNKNOWN for so many calls.
void nesting_enter_unknown(struct nesting *nesting, uint32_t count);

void nesting_begin_span(struct nesting *nesting, enum event_kind kind, uint32_t function,
                        uint64_t token);

// Returns false if none is open.
bool nesting_end_span(struct nesting *nesting);

void nesting_add_mark(struct nesting *nesting, const struct mark *mark);

// Ends every span, and every call deeper than `depth`.
void nesting_cut(struct nesting *nesting, enum event_kind kind, uint32_t depth, uint64_t token);

void nesting_free(struct nesting *nesting);
