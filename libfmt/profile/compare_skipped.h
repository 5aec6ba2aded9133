// Runs may skip different functions. Hiding in each run what any of them skipped makes them alike
// again: a skipped function is then neither new nor gone, and its callers do not seem to change.
#pragma once

#include "libfmt/query/selection.h"

struct skipped_function {
    const struct trace *trace;
    uint32_t function;
};

// Starts zeroed.
struct skipped_set {
    struct intern_table keys;                 // each a name and a file
    ARRAY(struct skipped_function) functions; // one for each key
};

// Borrows the trace.
void skipped_set_add(struct skipped_set *set, const struct trace *trace);
void skipped_set_free(struct skipped_set *set);

// The selection's rules, with those functions hidden too; NULL if there are no rules at all.
// The caller frees them.
uint8_t *skipped_set_rules(const struct skipped_set *set, const struct trace *trace,
                           const struct selection *selection);
