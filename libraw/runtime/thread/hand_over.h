// Leaves a full block to the recorder, so that the thread need not stop to compress it.
#pragma once

#include "libraw/runtime/thread/thread.h"

// Moves the thread on to another of its blocks, and begins a frame there. It never waits: it
// returns false if there is no recorder, or that still has all the other blocks. Takes the lock.
bool hand_over_block(struct thread *thread);

// Writes the thread's blocks that the recorder has yet to. Needs the lock.
void hand_over_take_back(struct thread *thread);

// Does so if the recorder has left or failed, so that a dump that is cut has no hole. Takes the
// lock.
void hand_over_reclaim(struct thread *thread);
