#include "libraw/runtime/stacks/follow.h"

#include "libraw/runtime/ids/code_range.h"
#include "libraw/runtime/stacks/stack_bounds.h"
#include "libraw/runtime/stacks/stack_switch.h"
#include "libraw/runtime/stacks/unseen_time.h"
#include "libraw/runtime/thread/events.h"

enum {
    // How far a stack is taken to reach beyond the pointers that were seen on it.
    MARGIN_BYTES = 256,
    // How far below its caller a call may lie if we cannot tell who made it. Where switches go
    // unseen, this must be less than the smallest stack, and more than a signal's frame.
    NEAR_BYTES = 4096,
    FAR_BYTES = 256 << 10,
    // Calls that were inlined into one function differ in their stack pointers by less than this.
    INLINED_BYTES = 64,
};

static bool is_from_gcc_hook(struct call call) {
    return kind_of(call) == HOOK_GETS_NOTHING;
}

static void stretch(struct stack *stack, uintptr_t pointer) {
    if (pointer - MARGIN_BYTES < stack->low)
        stack->low = pointer - MARGIN_BYTES;
    if (pointer >= stack->high)
        stack->high = pointer + 1;
}

static struct stack stack_around(uintptr_t pointer, enum certainty certainty) {
    return (struct stack){pointer - MARGIN_BYTES, pointer + 1, certainty};
}

static bool is_called_by(struct call caller, uintptr_t call_site) {
    uintptr_t code = caller.function & ~KEY_IS_ENTRY_SITE;
    return call_site && code_range_holds(code_range_at(code), call_site - 1);
}

// Whether a pointer below the stack's known part belongs to it. `top` is its innermost call.
static bool reaches_down_to(struct stack stack, struct call top, uintptr_t pointer,
                            uintptr_t call_site, size_t reach) {
    return stack.certainty != STACK_EXACT &&
           (stack.low - pointer < reach || is_called_by(top, call_site));
}

static struct call top_of(const struct parked *parked) {
    return parked->calls[parked->depth - 1];
}

// The parked stack that the pointer lies in. Needs the lock.
static struct parked *parked_around(const struct thread *thread, uintptr_t pointer,
                                    uintptr_t call_site) {
    struct parked *parked = parked_above(pointer);
    if (!(parked && stack_holds(parked->stack, pointer)) &&
        !stack_holds(thread->own_stack, pointer)) {
        stack_switch_claim(thread, pointer);
        parked = parked_above(pointer);
    }
    bool is_found =
        parked && (stack_holds(parked->stack, pointer) ||
                   reaches_down_to(parked->stack, top_of(parked), pointer, call_site, NEAR_BYTES));
    return is_found ? parked : NULL;
}

// Whether a pointer outside the known part of the stack in use belongs to it. Needs the lock.
static bool extends_stack_in_use(struct thread *thread, struct call call, uintptr_t call_site,
                                 bool is_exit, size_t reach) {
    struct stack stack = thread->stack;
    struct call top = thread->calls[thread->depth];
    uintptr_t pointer = call.stack_pointer;
    if (stack_switch_is_home(thread)) // the program may have raised its limit
        return top.stack_pointer - pointer < FAR_BYTES && thread->depth && pointer < stack.low;
    const struct parked *between = parked_above(pointer < stack.low ? pointer : stack.high);
    if (between && between->stack.low <= (pointer < stack.low ? stack.low : pointer))
        return false;
    if (pointer < stack.low)
        return reaches_down_to(stack, top, pointer, thread->depth ? call_site : 0, reach);
    // An exit hook that is reached by a tail jump runs above the whole frame of its function.
    return stack.certainty != STACK_EXACT &&
           (pointer - stack.high < MARGIN_BYTES || (is_exit && is_exit_of(top, call)));
}

// Whether the hook goes on from the parked calls. If not, their stack has been put to a new use.
static bool continues(const struct parked *parked, struct call call, bool is_exit) {
    if (is_exit)
        return true;
    if (is_from_gcc_hook(call))
        return call.stack_pointer < parked->calls[0].stack_pointer;
    return call.stack_pointer < top_of(parked).stack_pointer + INLINED_BYTES &&
           !is_same_call(call, parked->calls[0]);
}

// Needs the lock.
static struct destination destination_at(struct thread *thread, struct parked *parked,
                                         bool is_continued, struct stack otherwise) {
    struct destination home = stack_switch_home(thread);
    if (parked && is_continued)
        return (struct destination){parked->stack, parked->token};
    if (parked)
        parked_displace(parked);
    bool is_home = otherwise.certainty != STACK_EXACT && !stack_switch_is_home(thread) &&
                   stack_holds(home.stack, otherwise.high);
    return is_home ? home : (struct destination){otherwise, 0};
}

// Returns false if the hook runs on the stack in use after all. Needs the lock.
static bool find_other_stack(struct thread *thread, struct call call, uintptr_t call_site,
                             bool is_exit, struct destination *found) {
    uintptr_t pointer = call.stack_pointer;
    struct parked *parked = parked_around(thread, pointer, call_site);
    if (is_exit && !parked && (parked = parked_around(thread, pointer - MARGIN_BYTES, 0)))
        parked = is_exit_of(top_of(parked), call) ? parked : NULL; // by a tail jump
    // If another thread has run the stack in use since, what we know of it is out of date.
    bool is_current = !thread->claimed_token;
    if (is_current && stack_holds(thread->stack, pointer)) {
        // A fiber's stack may be an array on another stack.
        if (!parked || !stack_holds(parked->stack, pointer) ||
            !(is_exit ? is_exit_of(top_of(parked), call) : continues(parked, call, false)))
            return false;
    } else if (is_current && extends_stack_in_use(
                                 thread, call, call_site, is_exit,
                                 thread->stack.certainty == STACK_SEEN ? FAR_BYTES : NEAR_BYTES)) {
        return false;
    }
    *found = destination_at(thread, parked, parked && continues(parked, call, is_exit),
                            stack_around(pointer, STACK_INFERRED));
    // Well above where the thread left its own stack, a new call is on an array in one of its
    // frames.
    if (!is_exit && found->stack.high == thread->own_stack.high && thread->left_own_at &&
        pointer > thread->left_own_at + NEAR_BYTES)
        *found = (struct destination){stack_around(pointer, STACK_INFERRED), 0};
    return true;
}

static bool fits_top(const struct thread *thread, struct call call, bool is_exit) {
    struct call top = thread->calls[thread->depth];
    if (is_exit)
        return is_exit_of(top, call);
    return !is_from_gcc_hook(call) || !thread->depth || call.stack_pointer < top.stack_pointer;
}

static void follow_hook(struct thread *thread, struct call call, uintptr_t call_site,
                        bool is_exit) {
    uintptr_t pointer = call.stack_pointer;
    stack_switch_home(thread);
    thread->hook_stack = thread->stack;
    if (stack_holds(thread->stack, pointer) && !thread->claimed_token &&
        fits_top(thread, call, is_exit))
        return;
    // A signal handler is a callee of what it interrupts, whichever stack it runs on.
    struct stack of_signals = signal_stack_bounds();
    if (stack_holds(of_signals, pointer)) {
        thread->hook_stack = of_signals;
        return;
    }
    struct destination destination;
    process_lock();
    bool has_switched = find_other_stack(thread, call, call_site, is_exit, &destination);
    process_unlock();
    if (has_switched) {
        if (thread->depth || destination.token)
            unseen_time_add(thread);
        if (stack_switch_is_home(thread))
            thread->left_own_at = 0;
        stack_switch(thread, destination, NULL);
    }
    if (!stack_holds(thread->stack, pointer))
        stretch(&thread->stack, pointer);
    thread->hook_stack = thread->stack;
}

void stacks_follow_entry(struct thread *thread, struct call call, uintptr_t call_site) {
    if (thread->state == THREAD_OFF)
        return;
    follow_hook(thread, call, call_site, false);
    // After inlining, a callee always lies below its caller. Not so before: see jumps.c.
    uint32_t depth = thread->depth;
    while (is_from_gcc_hook(call) && depth &&
           thread->calls[depth].stack_pointer <= call.stack_pointer &&
           stack_holds(thread->hook_stack, thread->calls[depth].stack_pointer))
        depth--;
    thread_leave_dead_calls(thread, depth);
}

void stacks_follow_exit(struct thread *thread, struct call call) {
    if (thread->state != THREAD_OFF)
        follow_hook(thread, call, 0, true);
}

// Returns false if the jump stays on the stack in use. Needs the lock.
static bool find_target(struct thread *thread, const struct jump *jump, struct destination *found) {
    struct parked *parked = parked_by_token(jump->token);
    if (parked && jump->to < parked->stack.high && jump->to + FAR_BYTES > parked->stack.low) {
        *found = (struct destination){parked->stack, parked->token};
        return true;
    }
    parked = parked_around(thread, jump->to, 0);
    bool has_bounds = stack_holds(jump->bounds, jump->to) && !stack_holds(jump->bounds, jump->from);
    bool is_upward = jump->to >= jump->from || !stack_holds(thread->stack, jump->from);
    bool is_near =
        stack_holds(thread->stack, jump->to) ||
        (thread->stack.certainty != STACK_EXACT && jump->to - thread->stack.high < NEAR_BYTES);
    if (!has_bounds && !parked && !thread->claimed_token && is_upward && is_near)
        return false;
    // A new fiber starts above the frames of all the calls that were ever on its stack. gcc's hook
    // runs before its function has a frame.
    bool is_continued =
        parked && jump->to + is_from_gcc_hook(parked->calls[0]) <= parked->calls[0].stack_pointer;
    *found = destination_at(thread, parked, is_continued,
                            has_bounds ? jump->bounds : stack_around(jump->to, STACK_SEEN));
    if (found->stack.certainty == STACK_INFERRED)
        found->stack.certainty = STACK_SEEN;
    return true;
}

uint64_t stacks_follow_jump(struct thread *thread, const struct jump *jump) {
    if (thread->state == THREAD_OFF)
        return 0;
    // The jump back will aim at about where this one starts.
    follow_hook(thread, (struct call){1, jump->from}, 0, false);
    if (thread->stack.certainty != STACK_EXACT && thread->hook_stack.low == thread->stack.low)
        stretch(&thread->stack, jump->from);
    struct destination destination;
    process_lock();
    bool is_switch = find_target(thread, jump, &destination);
    process_unlock();
    if (stack_switch_is_home(thread))
        thread->left_own_at = jump->from;
    return is_switch ? stack_switch(thread, destination, jump->context) : 0;
}

void stacks_follow_token(struct thread *thread, uint64_t token) {
    process_lock();
    const struct parked *parked = parked_by_token(token);
    struct destination destination = {parked ? parked->stack : (struct stack){0}, token};
    process_unlock();
    if (parked && thread->state != THREAD_OFF)
        stack_switch(thread, destination, NULL);
}
