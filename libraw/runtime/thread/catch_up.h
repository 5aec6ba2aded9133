// How a thread follows what has happened to its process since it last took the slow path.
#pragma once

#include "libraw/runtime/thread/events.h"

// Follows the starts, stops, forks and changes of dump that the thread has missed, and makes room
// for a few events. A job that emits calls this first, without the lock.
void thread_catch_up(struct thread *thread);

// For jobs that are no reason to create a dump, such as naming a thread or stopping.
void thread_catch_up_if_bound(struct thread *thread);
