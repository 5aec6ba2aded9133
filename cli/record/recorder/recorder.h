// The recorder: a thread of `record` that works beside the program. It compresses and appends the
// blocks that threads hand over, holds each module's names from when it appears, moves what dead
// processes left into the dump, and gives the policies and the sampler their turns.
//
// The program never waits for it. If it cannot start, falls behind or gives up, threads write their
// own frames. It sleeps on the control page's doorbell.
#pragma once

#include "cli/record/cpu/sampler.h"
#include "cli/record/policy/policy.h"

#define WHAT_NEEDS_THE_RECORDER "nothing more is skipped or sampled, and no snapshot is taken"

struct recorder_parts {
    const struct record_options *options;
    struct run_dump *dump;
    struct held_modules *held;
    struct policy *policy;   // or NULL
    struct sampler *sampler; // or NULL
};

// The parts are the recorder's until it has stopped. Returns NULL, with errno set, if it cannot
// run.
struct recorder *recorder_start(struct recorder_parts parts);

// Tells what a process of the run died of. Takes NULL too.
void recorder_note_death(struct recorder *recorder, struct death death);

// Whether the options ask for more than threads can do by themselves.
bool recorder_is_needed(const struct record_options *options);

struct recorder_outcome {
    bool ran_out_of_memory; // and left `held` and `policy` in no state to be used
    bool had_orders;        // from `fprof ctl`
};

// Lets it finish what has been handed over, and frees it. Takes NULL too.
struct recorder_outcome recorder_stop(struct recorder *recorder);
