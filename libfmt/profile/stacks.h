// Where each thread is at the end of a selection, and for how long it has been there. Threads with
// the same stack form a group.
//
// It reads only the few frames of each thread that tell what is open.
#pragma once

#include "libfmt/query/reading.h"

// One level of a group's stack.
struct stack_level {
    uint32_t row;
    uint64_t least_ns, greatest_ns; // for how long it has been open, among the threads
    bool is_lower_bound;            // in some thread its start or its end was not recorded
};

struct stack_group {
    ARRAY(struct stack_level) levels; // outermost first
    index_array threads;
    // Of their processes. It is ENDING_LIVE too if they went on past the selection's time.
    enum ending ending;
    uint32_t ending_code;
};

struct stacks {
    ARRAY(struct stack_group) groups; // running ones first, and then the largest
    size_t empty_count;               // threads with nothing open
};

void stacks_find(struct stacks *stacks, const struct trace *trace,
                 const struct selection *selection, const struct rows *rows, struct read_log *log);
void stacks_free(struct stacks *stacks);

// Whether the selection's time ends before the dump does.
static inline bool stacks_are_earlier(const struct trace *trace,
                                      const struct selection *selection) {
    return selection->has_window && selection->to_ns < trace->dump.duration_ns;
}
