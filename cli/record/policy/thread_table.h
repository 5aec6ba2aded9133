// A piece of state for each thread, which is let go when nobody has asked for it for a while.
// Nothing tells the recorder that a thread has ended, and a server may start millions.
#pragma once

#include "libraw/base/index_map.h"

struct thread_entry {
    uint64_t process_key;
    uint32_t thread_key;
    bool is_in_use; // it was asked for since the last sweep
    void *state;
};

// Starts zeroed.
struct thread_table {
    ARRAY(struct thread_entry) entries;
    struct index_map by_key;
};

// The state is zeroed at first, and never moves.
void *thread_table_get(struct thread_table *table, uint64_t process_key, uint32_t thread_key,
                       size_t state_size);

// Lets go of the state that was not asked for since the last sweep. `release` frees one.
void thread_table_sweep(struct thread_table *table, void (*release)(void *));

void thread_table_free(struct thread_table *table, void (*release)(void *));
