// The frame that a thread is filling in its block of the spool. For the slow path only,
// and without the lock unless it says otherwise.
#pragma once

#include "libraw/runtime/thread/thread.h"

// Gives the thread a block in the session, if that is still open, and begins its first frame at
// thread->now. The thread is then paused, and has seen this many switches.
bool frame_bind(struct thread *thread, uint32_t session, uint32_t switches);

// Makes a block whose thread has ended, and whose frame is written, serve the calling thread.
void frame_rebind(struct thread *thread, uint32_t switches);

// Empties the ring, and begins a frame at thread->now.
void frame_begin(struct thread *thread);

// The steps of going on in another block. The first empties it, and leaves its revision odd. The
// second makes the facts of the thread's frame final. The last, once `thread->block` is the new
// one, begins a frame at thread->now.
void frame_prepare_next(const struct thread *thread, struct spool_block *next);
void frame_seal(struct thread *thread);
void frame_open(struct thread *thread);

// The cursor after the events that follow this one in the block.
uint64_t frame_replay_from(const struct spool_block *block, uint64_t cursor);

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

// The same for any block of the thread. `amend`, unless NULL, gets the facts and the thread.
void frame_write_block(const struct thread *thread, const struct spool_block *block,
                       void (*amend)(struct frame_facts *, const void *));
