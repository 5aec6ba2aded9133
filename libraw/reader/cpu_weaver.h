// Weaves what the kernel saw of a thread into its batches.
//
// A wait becomes a call of [blocked] or [runnable], at its true time. A sample becomes an
// EVENT_SAMPLE, which takes no time: it stands for far longer than most calls last, so a profile
// can share time out only once it has summed all the calls of a path. A sample in the runtime is
// left out, as the runtime's time is.
#pragma once

#include "libraw/reader/batch.h"
#include "libraw/reader/cpu_history.h"

struct cpu_weaver_options {
    // For each function, whether its time is known from samples alone. A sample in any other is the
    // open call's own time.
    const bool *is_estimated;
    uint64_t from_ns, to_ns; // what lies outside may be left out
    bool raw_times;
};

// Follows one stretch at a time. Starts zeroed.
struct cpu_weaver {
    struct cpu_weaver_options options;
    struct cpu_history history;
    const struct thread *thread;
    const struct batch *in; // NULL once it is used up
    size_t next_event, depth;
    bool is_first, has_time;
    uint64_t time_ns, work_ns; // how far the output has come
    uint64_t work_offset_ns;   // makes room for the time before the first event
    struct cpu_item item;      // what is left of it
    uint64_t item_ns;          // its whole length
    struct batch out;
};

// The batch must last until cpu_weaver_next has returned NULL.
void cpu_weaver_feed(struct cpu_weaver *weaver, const struct dump *dump,
                     struct cpu_weaver_options options, const struct batch *batch);

// One batch may give several, since a thread can switch millions of times between two events. The
// result is valid until the next call, and borrows the input's marks.
const struct batch *cpu_weaver_next(struct cpu_weaver *weaver);

void cpu_weaver_free(struct cpu_weaver *weaver);
