// What `record` does with the dump once the run is over: it adds the functions' names, and says
// what is missing and what to do about it.
#pragma once

#include "cli/record/name_rules.h"
#include "cli/record/run_dump.h"
#include "libfmt/symbols/held_modules.h"

struct review {
    struct run_dump *dump;
    struct name_rules *rules;
    const struct held_modules *held; // or NULL
};

// The work of a job, on a struct review. It prints its own messages.
void review_run(void *context);

// Says so if the job did not get to its end.
void review_explain(const struct review *review, int wait_status);

// Says so if processes go on recording. Call it once `record` has closed the dump.
void review_tell_of_survivors(const char *dump_path);
