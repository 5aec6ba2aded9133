// Keeps the shadow stack true across jumps, exceptions and switches of context.
#include <string.h>

#include "libraw/runtime/hooks.h"
#include "libraw/runtime/mark_writer.h"
#include "libraw/runtime/slow_path.h"
#include "libraw/runtime/wrappers.h"

enum {
    NOTE_DEPTH_BITS = 22,
    FEW_CALLS = 16, // as many as a small stack can spare room for
};

_Static_assert(MAX_DEPTH < 1 << NOTE_DEPTH_BITS, "a note holds any depth");

static void read_depth(struct thread *thread, void *depth) {
    thread_catch_up(thread);
    *(uint32_t *)depth = thread->is_off ? 0 : thread->depth;
}

// local.calls[1] to local.calls[depth] are valid afterwards.
static uint32_t shadow_depth(void) {
    uint64_t cursor = local.cursor;
    if (is_recording_mode(current_mode()) && is_fresh(cursor))
        return (uint32_t)cursor;
    uint32_t depth = (uint32_t)local.paused_cursor;
    if (!local.calls || current_mode() == MODE_OFF)
        return 0;
    if (depth == NO_DEPTH) {
        depth = 0;
        slow_path(read_depth, &depth);
    }
    return depth;
}

// The upper bits show whether the call at that depth is still the same one. If it is not, the jump
// goes to another stack, and later exits will have to mend the damage.
static uint32_t note_for(uint32_t depth) {
    struct call call = depth ? local.calls[depth] : (struct call){1, 0};
    return (uint32_t)id_hash(call.function ^ call.stack_pointer << 7) << NOTE_DEPTH_BITS | depth;
}

void fprof_internal_note_depth(uint32_t *note) {
    if (!wrappers_are_idle)
        *note = note_for(shadow_depth());
}

static void leave_innermost(uint32_t depth) {
    hook_exit((void *)local.calls[depth].function, NULL);
}

void fprof_internal_jump(uint32_t note) {
    uint32_t target = note & MAX_DEPTH, depth = shadow_depth();
    if (target <= depth && note == note_for(target))
        for (; depth > target; depth--)
            leave_innermost(depth);
}

void fprof_internal_unwind(uintptr_t stack_pointer) {
    for (uint32_t depth = shadow_depth(); depth && local.calls[depth].stack_pointer < stack_pointer;
         depth--)
        leave_innermost(depth);
}

// The calls of a context while it is not running.
struct suspension {
    const ucontext_t *target;
    bool may_resume;
    uint32_t depth;
    uint64_t token;
    struct call *calls;
    struct call few[FEW_CALLS];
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

static void suspend(struct thread *thread, void *argument) {
    static _Atomic uint64_t last_token;
    struct suspension *suspension = argument;
    thread_catch_up(thread);
    uint32_t kept = depth_at(thread, suspension->target, (uintptr_t)suspension);
    size_t size = thread->depth * sizeof(struct call);
    if (suspension->may_resume && thread->depth)
        suspension->calls = thread->depth <= FEW_CALLS ? suspension->few : kernel_allocate(size);
    if (suspension->calls) {
        memcpy(suspension->calls, thread->calls + 1, size);
        suspension->depth = thread->depth;
        suspension->token = ++last_token;
        mark_write_id(thread, MARK_CONTEXT, suspension->token);
    }
    thread_leave_to(thread, kept, suspension->calls ? CODE_SUSPEND : CODE_EXIT);
}

static void resume(struct thread *thread, void *argument) {
    const struct suspension *suspension = argument;
    thread_catch_up(thread);
    uint32_t shared = 0;
    while (shared < thread->depth && shared < suspension->depth &&
           memcmp(&thread->calls[shared + 1], &suspension->calls[shared], sizeof(struct call)) == 0)
        shared++;
    thread_leave_to(thread, shared, CODE_EXIT);
    mark_write_id(thread, MARK_CONTEXT, suspension->token);
    for (uint32_t i = shared; i < suspension->depth; i++)
        thread_resume_call(thread, suspension->calls[i]);
    if (suspension->calls != suspension->few)
        kernel_unmap(suspension->calls, suspension->depth * sizeof(struct call));
}

// Not inlined: the context may go on in another thread, whose `local` is elsewhere.
static __attribute__((noinline)) void run_if_traced(slow_job *job, struct suspension *suspension) {
    if (local.calls || suspension->depth)
        slow_path(job, suspension);
}

int fprof_internal_switch(void *real, ucontext_t *from, const ucontext_t *to) {
    struct suspension suspension = {.target = to, .may_resume = from != NULL};
    run_if_traced(suspend, &suspension);
    if (!from)
        return ((int (*)(const ucontext_t *))real)(to);
    int result = ((int (*)(ucontext_t *, const ucontext_t *))real)(from, to);
    run_if_traced(resume, &suspension);
    return result;
}
