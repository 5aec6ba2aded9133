// One thread's waits and samples, in order of time, from any moment on.
#pragma once

#include "libraw/reader/dump.h"
#include "libraw/reader/inflater.h"

enum cpu_item_kind {
    CPU_ITEM_WAIT,   // FUNCTION_BLOCKED or FUNCTION_RUNNABLE; one wait may come in several parts
    CPU_ITEM_SAMPLE, // FUNCTION_ROOT stands for a linker's stub, and NO_INDEX for the runtime
    CPU_ITEM_UNSEEN, // nothing is known of this time. The last item is one that never ends.
};

struct cpu_item {
    enum cpu_item_kind kind;
    uint32_t function;
    uint64_t from_ns, to_ns; // since the dump's origin
    uint64_t weight_ns;      // the running time that a sample stands for
    bool in_calls_only;      // recording may have been paused, unless a call was open
};

// Starts zeroed but for `dump`, and may serve one thread after another.
struct cpu_history {
    const struct dump *dump;
    struct findings findings; // the caller may take them
    struct inflater inflater;
    byte_array content;
    struct unpacker body;
    uint32_t record_plus_one; // of `body`

    const struct thread *thread;
    const struct cpu_piece *piece, *next_piece, *end_piece;
    struct unpacker events;
    uint32_t state;
    uint64_t event_ns; // of the last event; monotonic, like:
    uint64_t given_ns; // everything before this has been given out
};

void cpu_history_start(struct cpu_history *history, const struct thread *thread, uint64_t from_ns);
struct cpu_item cpu_history_next(struct cpu_history *history);
void cpu_history_free(struct cpu_history *history);
