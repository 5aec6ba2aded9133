// What `record` does with the dump once the run is over: it adds the functions' names, and says
// what is missing and what to do about it.
#pragma once

#include "cli/record/run_dump.h"

struct review {
    struct run_dump *dump;
    const struct record_options *options;
};

// A job for stand_in_run_last_job. It prints its own messages.
void review_run(void *review);

// Says so if the job did not get to its end.
void review_explain(const struct review *review, int wait_status);
