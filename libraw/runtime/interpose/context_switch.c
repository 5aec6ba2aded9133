// Keeps the shadow stack true across swapcontext and setcontext.
#include <string.h>

#include "libraw/os/kernel.h"
#include "libraw/runtime/interpose/wrappers.h"
#include "libraw/runtime/thread/mark_writer.h"
#include "libraw/runtime/thread/slow_path.h"

enum { FEW_CALLS = 24 };

// The calls of a context while it is not running. It lies in the ucontext_t itself, and so goes
// away with a coroutine that is never resumed.
struct __attribute__((may_alias)) suspension {
    uint64_t token;
    uint32_t depth;
    struct call *many; // if `few` cannot hold them
    struct call few[FEW_CALLS];
};

_Static_assert(sizeof(struct suspension) <= CONTEXT_SPARE_BYTES, "it fits a ucontext_t");

struct context_switch {
    struct suspension *suspension; // NULL if the context that is left is not saved
    const ucontext_t *target;
    uint64_t token;
};

// How many calls stay open: some, if the target was saved further up the stack that is running.
static uint32_t depth_at(const struct thread *thread, const ucontext_t *target, uintptr_t here) {
    uintptr_t there = CONTEXT_STACK_POINTER(target), start = (uintptr_t)target->uc_stack.ss_sp;
    bool has_own_stack =
        there - start < target->uc_stack.ss_size && here - start >= target->uc_stack.ss_size;
    if (has_own_stack || there < here)
        return 0;
    uint32_t depth = thread->depth;
    while (depth && thread->calls[depth].stack_pointer < there)
        depth--;
    return depth;
}

// Returns a new token, or 0 when out of memory.
static uint64_t save_calls(const struct thread *thread, struct suspension *suspension) {
    static _Atomic uint64_t last_token;
    size_t size = thread->depth * sizeof(struct call);
    suspension->many = NULL;
    if (thread->depth > FEW_CALLS && !(suspension->many = kernel_allocate(size)))
        return 0;
    memcpy(suspension->many ?: suspension->few, thread->calls + 1, size);
    suspension->depth = thread->depth;
    return suspension->token = ++last_token;
}

static void suspend(struct thread *thread, void *argument) {
    struct context_switch *request = argument;
    thread_catch_up(thread);
    uint32_t kept = depth_at(thread, request->target, (uintptr_t)request);
    if (request->suspension && thread->depth)
        request->token = save_calls(thread, request->suspension);
    if (request->token)
        mark_write_id(thread, MARK_CONTEXT, request->token);
    thread_leave_to(thread, kept, request->token ? CODE_SUSPEND : CODE_EXIT);
}

static void resume(struct thread *thread, void *argument) {
    struct suspension *suspension = argument;
    const struct call *calls = suspension->many ?: suspension->few;
    thread_catch_up(thread);
    uint32_t shared = 0;
    while (shared < thread->depth && shared < suspension->depth &&
           memcmp(&thread->calls[shared + 1], &calls[shared], sizeof *calls) == 0)
        shared++;
    thread_leave_to(thread, shared, CODE_EXIT);
    mark_write_id(thread, MARK_CONTEXT, suspension->token);
    for (uint32_t i = shared; i < suspension->depth; i++) {
        thread_emit_resume(thread, CODE_RESUME);
        thread_enter(thread, calls[i]);
    }
    if (suspension->many) {
        suspension->token = 0;
        kernel_unmap(suspension->many, suspension->depth * sizeof *calls);
    }
}

uint64_t fprof_internal_suspend(ucontext_t *from, const ucontext_t *to) {
    struct context_switch request = {from ? CONTEXT_SPARE(from) : NULL, to, 0};
    if (thread_cache.calls)
        slow_path(suspend, &request);
    return request.token;
}

void fprof_internal_resume(ucontext_t *from, uint64_t token) {
    // The program may be resuming a copy, and have saved another context in the original.
    struct suspension *suspension = CONTEXT_SPARE(from);
    if (token && token == suspension->token)
        slow_path(resume, suspension);
}
