// Keeps the shadow stack true across jumps, exceptions and switches of context.
//
// With -finstrument-functions, stack pointers alone cannot tell which calls a jump ends: an inlined
// function has that of its host. So setjmp leaves a note of the depth in its buffer.
#include "libraw/runtime/interpose/jumps.h"

#include "libraw/runtime/ids/loaded_module.h"
#include "libraw/runtime/interpose/wrappers.h"
#include "libraw/runtime/process/session.h"
#include "libraw/runtime/stacks/follow.h"
#include "libraw/runtime/thread/fast_path.h"
#include "libraw/runtime/thread/slow_path.h"

enum { NOTE_DEPTH_BITS = 22 };

_Static_assert(MAX_DEPTH == (1 << NOTE_DEPTH_BITS) - 1, "a note holds any depth");

static void read_depth(struct thread *thread, void *depth) {
    thread_catch_up(thread);
    *(uint32_t *)depth = thread->state == THREAD_OFF ? 0 : thread->depth;
}

// thread_cache.calls[1] to thread_cache.calls[depth] are valid afterwards.
static uint32_t shadow_depth(void) {
    uint64_t cursor = thread_cache.cursor;
    if (is_recording_mode(current_mode()) && is_fresh(cursor))
        return (uint32_t)cursor;
    uint32_t depth = (uint32_t)thread_cache.paused_cursor;
    if (!thread_cache.calls || current_mode() == MODE_OFF)
        return 0;
    if (depth == NO_DEPTH) {
        depth = 0;
        slow_path(read_depth, &depth);
    }
    return depth;
}

// The upper bits show whether the call at that depth is still the same one.
static uint32_t note_for(const struct call *calls, uint32_t depth) {
    struct call call = depth ? calls[depth] : (struct call){1, 0};
    return (uint32_t)id_hash(call.function ^ call.stack_pointer << 7) << NOTE_DEPTH_BITS | depth;
}

static bool note_fits(uint32_t note, const struct call *calls, uint32_t depth) {
    return (note & MAX_DEPTH) <= depth && note == note_for(calls, note & MAX_DEPTH);
}

// A skipped function that was open when its exits were patched out stays on the shadow stack for a
// while, and must not be what a note depends on.
void fprof_internal_note_depth(uint32_t *note) {
    if (wrappers_are_idle)
        return;
    uint32_t depth = shadow_depth();
    while (depth && registry_is_known_as_skipped(thread_cache.calls[depth].function))
        depth--;
    *note = note_for(thread_cache.calls, depth);
}

static void leave_from(struct thread *thread, void *depth) {
    thread_catch_up(thread);
    thread_leave_to(thread, *(uint32_t *)depth - 1, CODE_EXIT);
}

static void leave_innermost(uint32_t depth) {
    if (!try_exit(thread_cache.calls[depth]))
        slow_path(leave_from, &depth);
}

static bool try_jump(uint32_t note) {
    uint32_t depth = shadow_depth();
    if (!note_fits(note, thread_cache.calls, depth))
        return false;
    for (; depth > (note & MAX_DEPTH); depth--)
        leave_innermost(depth);
    return true;
}

void fprof_internal_jump(uint32_t note) {
    try_jump(note);
}

void fprof_internal_unwind(uintptr_t stack_pointer) {
    for (uint32_t depth = shadow_depth();
         depth && thread_cache.calls[depth].stack_pointer < stack_pointer; depth--)
        leave_innermost(depth);
}

static void force_exits(struct thread *thread, void *depth) {
    thread_catch_up(thread);
    thread_leave_dead_calls(thread, *(uint32_t *)depth);
}

void fprof_internal_jumped(uint32_t note) {
    uint32_t target = note & MAX_DEPTH, depth = shadow_depth();
    if (target < depth && note_fits(note, thread_cache.calls, depth))
        slow_path(force_exits, &target);
}

struct jump_request {
    struct jump jump;
    const uint32_t *note; // or NULL
    uint64_t token;       // the result
};

static void follow_jump(struct thread *thread, void *argument) {
    struct jump_request *request = argument;
    request->jump.from = (uintptr_t)request;
    thread_catch_up(thread);
    request->token = stacks_follow_jump(thread, &request->jump);
    uint32_t depth = thread->depth;
    if (request->note && note_fits(*request->note, thread->calls, depth))
        depth = *request->note & MAX_DEPTH;
    else
        while (depth && thread->calls[depth].stack_pointer < request->jump.to)
            depth--;
    thread_leave_to(thread, depth, CODE_EXIT);
}

// A thread with no calls of its own may still be about to take up a fiber's.
static uint64_t jump_slowly(struct jump_request request) {
    if (thread_cache.calls || (!wrappers_are_idle && session_serial()))
        slow_path(follow_jump, &request);
    return request.token;
}

void fprof_internal_longjmp(struct __jmp_buf_tag *buffer) {
    uintptr_t target = jump_stack_pointer(buffer);
    uint32_t note = *note_in(buffer);
    bool is_upward = thread_cache.calls && is_on_stack_in_use((struct call){0, target}) &&
                     is_on_stack_in_use((struct call){0, (uintptr_t)&note});
    if (!is_upward || !try_jump(note))
        jump_slowly((struct jump_request){{.to = target}, &note});
}

uint64_t fprof_internal_suspend(ucontext_t *from, const ucontext_t *to) {
    // The pointer of an empty stack lies just past its end, as it does at a tail jump on AArch64.
    uintptr_t low = (uintptr_t)to->uc_stack.ss_sp + 1;
    return jump_slowly((struct jump_request){{
        .to = CONTEXT_STACK_POINTER(to),
        .bounds = {low, low + to->uc_stack.ss_size, STACK_EXACT},
        .token = CONTEXT_TOKEN(to),
        .context = from,
    }});
}

static void follow_token(struct thread *thread, void *token) {
    thread_catch_up(thread);
    stacks_follow_token(thread, *(uint64_t *)token);
}

// This has work to do only if the switch was not seen, as when a coroutine ends through uc_link.
void fprof_internal_resume(ucontext_t *from, uint64_t token) {
    (void)from;
    if (token && (!thread_cache.thread || thread_cache.thread->resumed_token != token))
        slow_path(follow_token, &token);
}

void fprof_internal_switch_stack(const void *stack_pointer) {
    jump_slowly((struct jump_request){{.to = (uintptr_t)stack_pointer}});
}

bool fprof_internal_is_in_libc(const void *function) {
    static _Atomic enum { UNKNOWN, YES, NO } answer;
    struct loaded_module libc; // in a static program, that is the program
    if (answer == UNKNOWN)
        answer = loaded_module_find((uintptr_t)getauxval, &libc) &&
                         loaded_module_holds(&libc, (uintptr_t)function)
                     ? YES
                     : NO;
    return answer == YES;
}
