// The body of a frame of events, played into a thread's nesting: ticks become nanoseconds, and the
// cost of recording comes off the work clock.
#pragma once

#include "libraw/reader/events_head.h"
#include "libraw/reader/inflater.h"
#include "libraw/reader/nesting.h"

// What a code does in the inner loop.
struct effect {
    uint32_t event;
    int32_t stack_step; // in bytes; for a code that the loop cannot take, so low that it ends
};

struct columns {
    const struct dump *dump;
    struct findings *findings;
    struct nesting *nesting;
    const struct events_head *head;

    // These last from one frame of a thread to the next.
    uint32_t thread;
    bool is_resuming;
    uint64_t token;
    // An interval may read shorter than the hook in it, since the clock moves in steps. What could
    // not be subtracted is owed by the function, and taken from its next intervals.
    int64_t *debts;         // negative nanoseconds, shifted by COST_SHIFT; NULL for raw times
    uint32_t *debt_threads; // for each function, one more than the thread that its debt is of

    uint64_t start_ns;
    int64_t elapsed; // since then, in fixed point
    int64_t debt_limit;
    ARRAY(struct effect) effects;
    int64_t time_steps[DELTA_ESCAPE], work_steps[DELTA_ESCAPE]; // for each delta
    struct unpacker escapes, marks;
    uint16_t codes[MAX_FRAME_EVENTS];
    uint8_t deltas[MAX_FRAME_EVENTS];
};

// Inflates the body that belongs to `head`. Returns false if it is damaged.
bool columns_load(struct columns *columns, struct inflater *inflater, struct unpacker body);

// Plays the events from `first` on, in a frame that starts at `start_ns`.
void columns_play(struct columns *columns, uint64_t start_ns, uint64_t first);
