// The way into everything that is not the fast path.
#pragma once

#include "libraw/runtime/thread/catch_up.h"

typedef void slow_job(struct thread *thread, void *argument);

// Runs the job with every signal blocked, on the runtime's own stack, with `thread` brought up to
// date from the ring. Keeps errno. Safe in a signal handler. Does nothing if the thread is already
// in the slow path, or has no memory for its state.
void slow_path(slow_job *job, void *argument);

// The same for gcc's hooks after inlining, which must also preserve the vector and x87 registers.
void slow_path_saving_registers(slow_job *job, void *argument);
