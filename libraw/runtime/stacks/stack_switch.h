// Moves a thread from one stack of the program to another, as fibers and coroutines do. The calls
// of the stack that it leaves are suspended and parked, and those of the other are resumed. For the
// slow path only, after thread_catch_up.
#pragma once

#include "libraw/runtime/stacks/parked.h"

// Where a thread goes.
struct destination {
    struct stack stack;
    uint64_t token; // of the calls that are parked there, or 0
};

// The thread's own stack, which is looked up on first need. That takes the lock.
struct destination stack_switch_home(struct thread *thread);

bool stack_switch_is_home(struct thread *thread);

// `context` is the ucontext_t in which the stack that is left gets saved, or NULL. Returns the
// token of its calls, or 0 if it has none.
uint64_t stack_switch(struct thread *thread, struct destination destination, const void *context);

// The calling thread has turned up at this pointer. Another thread may have left that stack unseen,
// and not have run a hook since. Its calls are then parked for it. Needs the lock.
void stack_switch_claim(const struct thread *thread, uintptr_t pointer);
