// One frame's worth of one thread's events, in a form that is easy to walk. It comes from a frame
// in the dump, or from a block that its thread is still filling.
#pragma once

#include "cli/record/policy/known_functions.h"
#include "libraw/reader/columns.h"

struct excerpt_event {
    uint32_t code;  // an event code, or FIRST_ENTRY_CODE plus an index in known_functions
    uint32_t ticks; // since the start
};

// Starts zeroed, and keeps its memory from one use to the next.
struct excerpt {
    uint64_t process_key;
    uint32_t pid;
    struct frame_facts facts; // without the names
    index_array calls, spans; // open at the start, outermost first; of a deep stack, only the top
    ARRAY(struct excerpt_event) events;

    struct events_head head;
    struct columns columns;
};

// Returns false if the record is damaged.
bool excerpt_from_record(struct excerpt *excerpt, const struct record *record,
                         struct inflater *inflater, struct known_functions *known);

// Returns false if the block changed meanwhile, or has an id that `function_of_id` lacks.
bool excerpt_from_block(struct excerpt *excerpt, const struct process_facts *process,
                        const struct spool_block *block, const index_array *function_of_id);

static inline uint64_t excerpt_time_ns(const struct excerpt *excerpt, uint32_t ticks) {
    return excerpt->facts.start_ns + ticks_to_ns(ticks, excerpt->facts.scale);
}

static inline bool leaves_a_call(uint32_t code) {
    return code == CODE_EXIT || code == CODE_FORCED_EXIT || code == CODE_SUSPEND;
}

void excerpt_free(struct excerpt *excerpt);
