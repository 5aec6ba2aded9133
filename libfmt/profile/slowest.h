// The longest calls of some functions or spans, and what took the time in each.
//
// All times here are true ones, as a program's own log would show them. It reads the selection
// once, on all cores, and then the intervals of the calls that it lists. Memory does not grow with
// the number of calls.
#pragma once

#include "libfmt/profile/slow_call.h"

enum { MAX_SLOWEST_CALLS = 1000 };

struct slowest_options {
    const struct rows *rows; // of functions; the calls and their chains refer to these
    const uint32_t *functions;
    size_t function_count;
    bool takes_rows; // each function stands for all those in its row
    size_t limit;    // 0 for MAX_SLOWEST_CALLS, which is also the most
};

struct slowest {
    ARRAY(struct slow_call) calls;     // longest first
    uint64_t count, bins[LENGTH_BINS]; // of all the calls
    uint64_t startless_ns; // in calls that are left out because their start was not recorded
};

// Free the result even after a failure.
bool slowest_find(struct slowest *slowest, const struct trace *trace,
                  const struct selection *selection, struct slowest_options options,
                  struct read_log *log);
void slowest_free(struct slowest *slowest);
