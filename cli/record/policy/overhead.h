// --max-overhead: decides which functions to skip, from the calls that were recorded.
//
// Each thread has an account. It earns the allowed share of the time that the thread would have run
// unrecorded, and pays for each recorded call. Only when an account is overdrawn are functions
// skipped: the most-called short ones of the latest excerpt, until the rest fits the budget.
// Savings carry a thread through a short burst, so a long run does not lose its functions one by
// one.
#pragma once

#include "cli/record/policy/excerpt.h"
#include "cli/record/policy/thread_table.h"

struct overhead_account {
    double balance_ns;
    uint64_t cpu_ns, wall_ns; // of the thread, at its latest frame
    bool is_open;
};

struct function_tally {
    uint32_t function;
    uint64_t calls;
    uint64_t sure_calls; // fewer, if the calls are estimated from samples
    uint64_t total_ns;   // 0 if unknown
    double urgency;
};

struct overhead {
    struct known_functions *known;
    double budget;      // as a fraction
    double encoding_ns; // for one event; the caller keeps it up to date
    double hook_ns;     // in the latest frame
    struct thread_table accounts;
    struct overhead_account shared; // for young threads, which may never get to fill a block
    uint64_t next_sweep_ns;

    ARRAY(struct function_tally) tallies;
    index_array tally_of; // for each function, one more than its index in `tallies`, or 0
    ARRAY(struct excerpt_event) stack;
};

void overhead_start(struct overhead *overhead, struct known_functions *known, double percent);

void overhead_take_excerpt(struct overhead *overhead, const struct excerpt *excerpt);

// Takes what a paused process sampled while it ran for `busy_ns`. Each sample is a function, and
// stands for `weight` calls. They are judged by what they will cost once it records.
void overhead_take_samples(struct overhead *overhead, const uint32_t *functions, size_t count,
                           uint64_t weight, uint64_t busy_ns);

void overhead_free(struct overhead *overhead);
