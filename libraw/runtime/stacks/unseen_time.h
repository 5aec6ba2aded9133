// A switch of stacks that shows only at the next hook happened at some time since the hook before.
// All of that time goes to the stack that was left, which may be wrong.
#pragma once

#include "libraw/runtime/thread/thread.h"

// Call it at each such switch. Once that time is enough to matter, the dump says so.
void unseen_time_add(const struct thread *thread);
