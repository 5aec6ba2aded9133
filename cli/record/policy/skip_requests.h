// Tells each process which of the functions in its catalog are skipped.
#pragma once

#include "cli/record/policy/known_functions.h"
#include "cli/record/watch/processes.h"

// Posts those that the process has not been told of, as far as its ring has room. Returns whether
// it posted any, so that the gate must be moved.
bool skip_requests_post(struct watched_process *process, const struct known_functions *known);

static inline bool skip_requests_are_done(const struct watched_process *process) {
    return process->unposted_id >= process->function_of_id.count;
}
