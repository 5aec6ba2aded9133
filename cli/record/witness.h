// An idle process in `record`'s process group, for two things that `record` cannot see by itself.
//
// Nothing in a signal says whether it went to the whole group, and so reached the program already.
// The witness blocks every signal, and has one pending only if it did.
//
// `record` stops when the program does. If someone then continues or kills the program alone, the
// witness wakes `record`.
#pragma once

#include <signal.h>
#include <stdbool.h>

struct witness {
    pid_t pid; // 0 if there is none
    int socket;
};

// The caller has blocked all signals. `command` is the program's name among our own arguments.
void witness_start(struct witness *witness, const char *command);

// Whether the signal that `record` has just taken went to its whole group.
bool witness_saw(const struct witness *witness, const siginfo_t *signal);

// Sends us SIGCONT as soon as the program is not stopped. A `program` of 0 ends the watch.
void witness_watch(const struct witness *witness, pid_t program);

// For when it has been reaped.
void witness_forget(struct witness *witness);

void witness_stop(struct witness *witness);
