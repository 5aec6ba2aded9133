// `record` stands where the program would, so it gets the program's signals. It outlives them, to
// finish the dump, and passes each on unless the program got it too.
//
// Nothing in a signal says whether it went to the whole process group. A witness does: an idle
// process in the group, which has a signal pending only if it did.
#pragma once

#include <signal.h>

struct relay {
    pid_t program;
    pid_t witness; // -1 if there is none
    int socket;    // to the witness
    sigset_t awaited;
};

void relay_start(struct relay *relay, pid_t program);

// Waits for one signal, which may be the SIGCHLD of any child.
void relay_next(struct relay *relay);

void relay_stop(struct relay *relay);
