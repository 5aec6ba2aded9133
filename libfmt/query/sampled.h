// Which functions reports know only from the kernel's samples.
#pragma once

#include "libfmt/query/trace.h"

// What an EVENT_SAMPLE names once it has passed the rules, besides such a function.
// Pseudo-functions keep their numbers as rows.
enum {
    SAMPLE_OF_OWN_CODE = FUNCTION_ROOT,
    SAMPLE_OF_DROPPED_CODE = FUNCTION_LOST, // its share is to be taken out of all its callers
    // No estimate: a wait that the filters hid, so that its time is part of the call's self time.
    SAMPLE_OF_HIDDEN_WAIT = FUNCTION_BLOCKED,
};

// For each function, whether it has no hooks or was skipped. The caller frees the array.
bool *sampled_find_estimated(const struct trace *trace);

static inline bool dump_has_cpu(const struct dump *dump) {
    return dump->cpu.period_ns != 0;
}

// Takes a function or a row.
static inline bool is_wait(uint32_t function) {
    return function == FUNCTION_BLOCKED || function == FUNCTION_RUNNABLE;
}

// Whether the kernel's records cover every thread, so that time which is not waiting is CPU time.
bool sampled_covers(const struct dump *dump, const uint32_t *threads, size_t count);

// Says what a report cannot show for want of hooks, or of `record --cpu`.
void sampled_advise(const struct dump *dump, struct messages *messages);
