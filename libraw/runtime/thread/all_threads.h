// Gets the events of every thread into the dump. `thread` is the calling one. Each takes the lock.
#pragma once

#include "libraw/runtime/thread/thread.h"

void all_threads_flush(struct thread *thread);

// Also ends the session, for good.
void all_threads_close(struct thread *thread);

// At exit. The session stays open for calls that come later still.
void all_threads_finish(struct thread *thread, int status);
