// How the slow path records events. These keep the shadow stack, and write to the ring only while
// the thread is recording. None may be called with the lock held.
#pragma once

#include "libraw/runtime/thread/thread.h"

// Writes out the thread's events, if it is bound, and begins a new frame.
void thread_flush(struct thread *thread);

// Begins a new frame unless the current one can take this many more events at thread->now.
void thread_make_room(struct thread *thread, uint32_t events);

void thread_emit(struct thread *thread, uint64_t event);

// Says that the next event goes on with an earlier call or span. Both land in one frame.
void thread_emit_resume(struct thread *thread, enum event_code code);

void thread_enter(struct thread *thread, struct call call);
void thread_leave_to(struct thread *thread, uint32_t depth, enum event_code code);

// Leaves calls whose exit hooks never ran. That counts as a repair, except for a skipped function,
// whose exits may have been patched out while it was open.
void thread_leave_dead_calls(struct thread *thread, uint32_t depth);
