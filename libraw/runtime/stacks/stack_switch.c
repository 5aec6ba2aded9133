#include "libraw/runtime/stacks/stack_switch.h"

#include <errno.h>
#include <string.h>

#include "libraw/runtime/process/session.h"
#include "libraw/runtime/stacks/stack_bounds.h"
#include "libraw/runtime/support/gate.h"
#include "libraw/runtime/thread/frame.h"
#include "libraw/runtime/thread/mark_writer.h"

// The last thread to have this state may have ended on a fiber.
static void forget_own_calls(struct thread *thread) {
    if (!thread->own_calls)
        return;
    process_lock();
    struct parked *parked = parked_by_token(thread->own_calls);
    if (parked)
        parked_remove(parked);
    process_unlock();
    thread->own_calls = 0;
}

struct destination stack_switch_home(struct thread *thread) {
    if (thread->own_stack.certainty == STACK_UNKNOWN) {
        thread->stack = thread->own_stack = own_stack_bounds();
        forget_own_calls(thread);
    }
    return (struct destination){thread->own_stack, thread->own_calls};
}

bool stack_switch_is_home(struct thread *thread) {
    return stack_switch_home(thread).stack.high == thread->stack.high;
}

static uint64_t park_calls(struct thread *thread, const void *context) {
    bool is_home = stack_switch_is_home(thread);
    if (is_home)
        thread->own_stack = thread->stack;
    process_lock();
    uint64_t token = thread->claimed_token;
    if (token && thread->claimed_at < thread->now)
        thread->now = thread->claimed_at;
    if (!token && thread->depth && !(token = parked_add(thread, thread->depth, context, is_home)))
        session_fail(-ENOMEM);
    thread->claimed_token = 0;
    thread->stack = (struct stack){0};
    process_unlock();
    if (is_home)
        thread->own_calls = token;
    if (thread->depth)
        mark_write_id(thread, MARK_CONTEXT, parked_serial(token));
    thread_leave_to(thread, 0, CODE_SUSPEND);
    return token;
}

void stack_switch_claim(const struct thread *thread, uintptr_t pointer) {
    for (struct thread *other = process_page.threads; other; other = other->next) {
        if (other == thread || !thread_is_recording(other) || other->claimed_token ||
            other->stack.high == other->own_stack.high || !stack_holds(other->stack, pointer))
            continue;
        uint32_t depth = (uint32_t)frame_replay_from(other->block, other->checkpoint);
        if (depth && depth <= other->capacity)
            other->claimed_token = parked_add(other, depth, NULL, false);
        other->claimed_at = thread->now;
        gate_move(); // or, if the fiber came back to it, its hooks would find nothing amiss
    }
}

// Moves the calls into the shadow stack, above its depth. Returns how many there are.
static uint32_t take_calls(struct thread *thread, uint64_t token) {
    process_lock();
    struct parked *parked = parked_by_token(token);
    uint32_t depth = parked && thread_reserve_depth(thread, parked->depth) ? parked->depth : 0;
    if (depth)
        memcpy(thread->calls + 1, parked->calls, depth * sizeof(struct call));
    if (parked)
        parked_remove(parked);
    process_unlock();
    return depth;
}

static void resume_calls(struct thread *thread, uint64_t token, uint32_t depth) {
    if (depth)
        mark_write_id(thread, MARK_CONTEXT, parked_serial(token));
    for (uint32_t i = 1; i <= depth; i++) {
        thread_emit_resume(thread, CODE_RESUME);
        thread_enter(thread, thread->calls[i]);
    }
}

uint64_t stack_switch(struct thread *thread, struct destination destination, const void *context) {
    uint64_t now = thread->now, token = park_calls(thread, context);
    thread->hook_stack = thread->stack = destination.stack;
    thread->resumed_token = destination.token;
    if (destination.token)
        resume_calls(thread, destination.token, take_calls(thread, destination.token));
    thread->now = now;
    return token;
}
