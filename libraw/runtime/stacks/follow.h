// Tells which stack of the program a thread is on, and follows it there.
//
// A switch is seen if it goes through a wrapper or fprof_switch_stack. Any other shows at the next
// hook, whose stack pointer lies outside the stack in use. That is either a call deeper than any
// before, or another stack: one with parked calls, the thread's own, or a new one.
// For the slow path only, after thread_catch_up.
#pragma once

#include "libraw/runtime/thread/thread.h"

// `call_site` is where the function returns to. This also leaves calls that the entry shows to be
// dead.
void stacks_follow_entry(struct thread *thread, struct call call, uintptr_t call_site);

void stacks_follow_exit(struct thread *thread, struct call call);

// A jump that is about to happen.
struct jump {
    uintptr_t from, to;  // stack pointers
    struct stack bounds; // of the target's stack, if the program has said
    uint64_t token;      // that the target may hold
    const void *context; // the ucontext_t in which `from` gets saved, or NULL
};

// Returns the token of the calls that it parks, or 0. The calls that the jump ends on the target's
// stack are the caller's to leave.
uint64_t stacks_follow_jump(struct thread *thread, const struct jump *jump);

// Takes up the calls with this token, if they are still parked.
void stacks_follow_token(struct thread *thread, uint64_t token);
