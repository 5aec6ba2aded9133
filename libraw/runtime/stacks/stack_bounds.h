// The stacks that libc and the kernel know of.
#pragma once

#include "libraw/runtime/thread/thread.h"

// The one that the calling thread started on.
struct stack own_stack_bounds(void);

// The calling thread's alternate stack for signal handlers; empty if it has none.
struct stack signal_stack_bounds(void);
