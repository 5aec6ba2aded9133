// A halted process is one in which the runtime must never run again, because a system call, a read
// of the counter or a use of thread-local storage would now harm the program. Its hooks do nothing,
// and neither do those of the children that it forks.
#pragma once

#include <stdbool.h>

bool is_halted(void);

// These bracket the slow path. The first returns false, with no system call, in a halted process.
bool halt_enter_slow_path(void);
void halt_leave_slow_path(void);

// Move the gate afterwards.
void halt_begin(void);

// Waits for the threads that are still in the slow path. Returns whether they have left. Not for
// the slow path itself.
bool halt_wait_for_threads(void);

// For the first thread of a child to take the slow path.
void halt_after_fork(void);
