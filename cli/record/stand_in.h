// `record` has the pid that the shell or the supervisor knows, so it stands in for the program. It
// passes on each signal that the program did not get too, stops when the program does, and outlives
// it to finish the dump.
//
// All signals stay blocked, in every thread, and the main thread takes them one at a time.
#pragma once

#include "cli/record/children.h"
#include "cli/record/witness.h"

struct stand_in {
    pid_t program;
    bool has_ended;
    int status;      // the program's wait status, once it has ended
    uint64_t cpu_ns; // and its CPU time, with that of the children that it waited for

    bool waits_for_all;
    pid_array outsiders; // children that are no part of the run
    pid_t awaited;       // an adopted process that was there when we last looked, or 0
    bool has_given_up;   // on waiting for the adopted
    bool has_passed_term;

    bool got_interrupt;   // SIGINT reached `record` itself
    bool was_interrupted; // and ended the program, or our own work
    bool is_hurried;      // the user has interrupted a job, and wants no more
    bool watches_stderr;  // to let go of it once the program has
    unsigned stderr_left; // how many looks in a row have found that
    struct witness witness;
};

struct stand_in_hooks {
    // A child has ended, with this wait status, or one may have stopped, and then `pid` is 0.
    void (*child_changed)(void *context, pid_t pid, int status);
    void *context;
};

// Call it before any other process or thread is started. `command` is the program's name among our
// own arguments.
void stand_in_start(struct stand_in *stand_in, pid_t program, const char *command);

// Call it before the program starts, and after our own helper processes have.
void stand_in_wait_for_all(struct stand_in *stand_in);

// Returns when the program has ended, and under stand_in_wait_for_all the rest of the run too.
// Without `keeps_stderr`, a pipe on standard error is closed when the program closes it.
void stand_in_wait(struct stand_in *stand_in, bool keeps_stderr, struct stand_in_hooks hooks);

// Waits for a job of ours, which the user may interrupt. Returns its wait status.
int stand_in_await_job(struct stand_in *stand_in, pid_t job);

// Ends the witness, and frees what is held.
void stand_in_stop(struct stand_in *stand_in);

// Returns the status to exit with. After Ctrl-C it dies of SIGINT instead, since a shell goes on
// with a loop or a script unless its child did.
int stand_in_exit_status(const struct stand_in *stand_in);
