// A thread's open calls and spans, and the entries and exits that keep them properly nested.
//
// A span need not nest with the calls. If its function returns first, the span moves out to the
// caller; if it ends inside a call that began after it, it lasts in the tree until that returns.
#pragma once

#include "libraw/reader/events.h"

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

// Starts zeroed. Events go to `batch`, at the times given here.
struct nesting {
    struct batch *batch;
    uint64_t time_ns;
    uint64_t work; // nanoseconds, shifted by COST_SHIFT

    ARRAY(uint32_t) calls; // calls[0] is FUNCTION_ROOT; `count` is unused
    uint32_t depth;
    uint32_t unknown_at, unknown_count; // one FUNCTION_UNKNOWN stands for that many calls
    ARRAY(struct open_span) open;
    ARRAY(struct nested_span) nested;
    uint64_t last_serial;
};

// Makes room for this many more calls.
void nesting_reserve(struct nesting *nesting, size_t more);

// Lets time pass with no hook in it.
static inline void nesting_pass_until(struct nesting *nesting, uint64_t time_ns) {
    if (time_ns > nesting->time_ns) {
        nesting->work += (time_ns - nesting->time_ns) << COST_SHIFT;
        nesting->time_ns = time_ns;
    }
}

void nesting_emit(struct nesting *nesting, enum event_kind kind, uint32_t function, uint64_t extra);

#define PAUSE_TOKEN UINT64_MAX // for what a pause in recording suspends

// `token` ties a resume to its suspend; 0 for none.
void nesting_enter(struct nesting *nesting, enum event_kind kind, uint32_t function,
                   uint64_t token);
void nesting_leave(struct nesting *nesting, enum event_kind kind, uint64_t token);

// The least depth that an exit may reach without nesting_leave.
uint32_t nesting_floor(const struct nesting *nesting);

void nesting_begin_span(struct nesting *nesting, enum event_kind kind, uint32_t function,
                        uint64_t token);

// Returns false if none is open.
bool nesting_end_span(struct nesting *nesting);

// Ends every span, and every call deeper than `depth`.
void nesting_cut(struct nesting *nesting, enum event_kind kind, uint32_t depth, uint64_t token);

void nesting_free(struct nesting *nesting);
