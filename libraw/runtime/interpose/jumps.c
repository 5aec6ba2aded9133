// Keeps the shadow stack true across jumps and exceptions.
#include "libraw/runtime/hooks/hooks.h"
#include "libraw/runtime/interpose/wrappers.h"
#include "libraw/runtime/thread/fast_path.h"
#include "libraw/runtime/thread/slow_path.h"

enum { NOTE_DEPTH_BITS = 22 };

_Static_assert(MAX_DEPTH < 1 << NOTE_DEPTH_BITS, "a note holds any depth");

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

// The upper bits show whether the call at that depth is still the same one. If it is not, the jump
// goes to another stack, and later exits will have to mend the damage.
static uint32_t note_for(uint32_t depth) {
    struct call call = depth ? thread_cache.calls[depth] : (struct call){1, 0};
    return (uint32_t)id_hash(call.function ^ call.stack_pointer << 7) << NOTE_DEPTH_BITS | depth;
}

void fprof_internal_note_depth(uint32_t *note) {
    if (!wrappers_are_idle)
        *note = note_for(shadow_depth());
}

static void leave_innermost(uint32_t depth) {
    hook_exit((void *)thread_cache.calls[depth].function, NULL);
}

void fprof_internal_jump(uint32_t note) {
    uint32_t target = note & MAX_DEPTH, depth = shadow_depth();
    if (target <= depth && note == note_for(target))
        for (; depth > target; depth--)
            leave_innermost(depth);
}

void fprof_internal_unwind(uintptr_t stack_pointer) {
    for (uint32_t depth = shadow_depth();
         depth && thread_cache.calls[depth].stack_pointer < stack_pointer; depth--)
        leave_innermost(depth);
}

static void force_exits(struct thread *thread, void *depth) {
    thread_catch_up(thread);
    thread_leave_to(thread, *(uint32_t *)depth, CODE_FORCED_EXIT);
}

void fprof_internal_jumped(uint32_t note) {
    uint32_t target = note & MAX_DEPTH;
    if (target < shadow_depth() && note == note_for(target))
        slow_path(force_exits, &target);
}
