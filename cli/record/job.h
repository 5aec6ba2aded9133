// Work that `record` leaves to a child, so that no limit and no damaged binary can end `record`
// itself, and so that it can be interrupted.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

// Returns the child's pid. If there can be none, it does the work itself and returns 0.
pid_t job_start(void (*work)(void *), void *context);

// SIGTERM ends a job, but only where it allows that. At first it does not.
void job_allow_interruption(bool is_allowed);
