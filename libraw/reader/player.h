// Plays inflated frames into a thread's nesting: ticks become nanoseconds, and the cost of
// recording comes off the work clock.
#pragma once

#include "libraw/reader/columns.h"
#include "libraw/reader/nesting.h"

// What a code does in the inner loop.
struct effect {
    uint32_t event;
    int32_t stack_step; // in bytes; for a code that the loop cannot take, so low that it ends
};

// "Fine" times are nanoseconds shifted by COST_SHIFT.
struct player {
    const struct dump *dump;
    struct findings *findings;
    struct nesting *nesting;

    // These last from one frame of a thread to the next.
    bool is_resuming;
    uint64_t token;
    uint64_t work_fraction; // fine; what the nesting's work clock leaves over
    // An interval may read shorter than the hook in it, since the clock moves in steps. What could
    // not be subtracted is noted for the function, and taken from its next intervals.
    int64_t *unpaid;        // for each function; fine, and negative; NULL for raw times
    uint32_t *unpaid_since; // for each function, the `period` that its figure is of
    uint32_t period;

    // These are of the frame that is being played.
    const struct events_head *head;
    int64_t elapsed;               // since its start, in fixed point
    size_t next_escape, next_move; // the next events with such a delta, unless already passed
    int64_t unpaid_limit;
    ARRAY(struct effect) effects;
    int64_t time_steps[DELTA_ESCAPE], work_steps[DELTA_ESCAPE]; // for each delta
    struct columns columns;
};

// The player must be zeroed. With `raw_times`, nothing comes off the work clock.
void player_init(struct player *player, const struct dump *dump, struct nesting *nesting,
                 bool raw_times);

// Makes the work times that follow independent of all that was played before.
void player_forget_unpaid(struct player *player);

// For when the next frame does not go on where the last one ended.
void player_forget_switch(struct player *player);

// Plays `columns`, which belong to `head`, from the event at `first` on.
void player_play(struct player *player, const struct events_head *head, uint64_t first);

void player_free(struct player *player);
