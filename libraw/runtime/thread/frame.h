// The frame that a thread is filling in its block of the spool. For the slow path only.
#pragma once

#include "libraw/runtime/thread/thread.h"

// Gives the thread a block in the open dump, and begins its first frame at thread->now.
bool frame_bind(struct thread *thread);

// Makes a block whose thread has ended, and whose frame is written, serve the calling thread.
void frame_rebind(struct thread *thread);

// Empties the ring, and begins a frame at thread->now.
void frame_begin(struct thread *thread);

// Moves thread->position and thread->depth past the events that the fast path has added.
void frame_replay(struct thread *thread);

// Notes the calling thread's name and CPU time in its frame.
void frame_note_thread(struct thread *thread);

// Notes the names of the calling thread and of its track.
void frame_note_names(struct thread *thread);

void frame_write(struct thread *thread);

// Writes the frame of another thread, which may be running, and leaves it to go on with it: the
// reader skips events that it sees twice. Needs the lock.
void frame_write_foreign(struct thread *thread);

// How many of the open calls lie outside the open span with this index.
uint32_t frame_span_depth(const struct thread *thread, uint32_t index);
