// Where threads get their state. It is never freed: a new thread adopts that of one that has ended,
// which keeps short threads cheap and lets the last destructors of the old one still be recorded.
#pragma once

#include "libraw/runtime/thread/thread.h"

// State for the calling thread, with the slow path's stack just below it; NULL when out of memory.
// Needs almost no stack.
struct thread *thread_pool_take(void);

// The rest is for the slow path only, without the lock.

// Makes the state the calling thread's own, if it is new, adopted or inherited through fork.
// `on_exit` is to run when a thread ends, and to call thread_pool_retire.
void thread_pool_register(struct thread *thread, void (*on_exit)(void *));

void thread_pool_retire(struct thread *thread);
