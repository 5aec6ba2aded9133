// Starts the traced program as the user's shell would have, but with the runtime preloaded.
//
// It is forked first and held back: the dump's name may need its pid, and it must inherit nothing
// that `record` opens, blocks or raises afterwards.
#pragma once

#include "cli/record/run_dump.h"
#include "libraw/os/program_file.h"

struct launch {
    const char *program;
    pid_t pid;
    int socket; // a byte lets the child go on; it answers only if exec fails
    struct path dump;
    struct path file; // the program's
    struct program_verdict verdict;
};

// Returns STATUS_OK with the child held back, or the status to exit with.
int launch_prepare(struct launch *launch, struct request *request);

// Says in the dump if the program's calls cannot be recorded.
void launch_tell_of_loss(struct launch *launch, struct run_dump *dump);

// Lets the program start. Returns whether it did; wait for it either way.
bool launch_release(struct launch *launch, struct messages *messages);
void launch_cancel(struct launch *launch);
