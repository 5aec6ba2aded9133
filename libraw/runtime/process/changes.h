// What happens to a process as a whole. Each change moves the gate, so that its threads follow.
#pragma once

#include <stdbool.h>

// Whether the runtime has run in this very process, rather than in a parent or not at all.
bool process_is_prepared(void);

// The rest is for the slow path only.

// Reads the settings the first time, starts afresh after a fork, and notices a sampled clock that
// has stopped. Takes the lock if there is anything to do.
void process_prepare(void);

// Turns recording on or off. Needs the lock.
void process_switch(bool is_on);

// Does what the recorder and `fprof ctl` have asked for. Needs the lock.
void process_follow_run(void);

// Says so, once, if the program has taken the toggle signal for itself. Needs the lock.
void process_check_toggle(void);
