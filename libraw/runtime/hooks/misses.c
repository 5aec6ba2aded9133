#include "libraw/runtime/hooks/misses.h"

#include "libraw/runtime/hooks/patch.h"
#include "libraw/runtime/process/session.h"
#include "libraw/runtime/stacks/follow.h"
#include "libraw/runtime/thread/slow_path.h"

enum { MAX_INLINED_RECURSION = 64 };

#ifdef FPROF_STATIC
#define IS_RELOCATED true
#else
// Hooks can run in ifunc resolvers. Until the library is relocated, the fast path reads a harmless
// word for its key, and fails. Those calls go unrecorded.
static const void *const volatile own_address = (const void *)&own_address;
#define IS_RELOCATED (own_address == &own_address)
#endif

// Before inlining, the compiler may merge the hooks of several functions into one site. That cannot
// have happened in a function into which nothing with hooks was inlined.
static bool is_site_of_one_skipped_function(const struct hook_call *hook) {
    if (hook->call.function & KEY_IS_ENTRY_SITE)
        return true;
    struct code_range code = code_range_at(hook->site - 1);
    if (kind_of(hook->call) == HOOK_GETS_NOTHING)
        return thread_function_is_skipped(code.start);
    return code.start == hook->call.function && calls_hook_once(code, hook->entry_hook);
}

static void silence_site(const struct hook_call *hook) {
    if (is_site_of_one_skipped_function(hook))
        patch_out(hook->site, hook->hook);
    registry_note_idle_site(hook->site);
}

// A loop around a jump that cannot be seen piles up dead calls, and no exit need ever give them
// away. Live calls of one function share a stack pointer only as far as a recursion was inlined.
static void leave_piled_calls(struct thread *thread, struct call call) {
    uint32_t outermost = 0, count = 0;
    for (uint32_t depth = thread->depth; depth; depth--) {
        if (is_same_call(thread->calls[depth], call)) {
            outermost = depth;
            count++;
        }
    }
    if (count > MAX_INLINED_RECURSION)
        thread_leave_dead_calls(thread, outermost - 1);
}

static void sample_paused_call(struct thread *thread, uint32_t id) {
    // A fixed step could keep missing a function in a loop.
    thread_cache.calls_to_sample =
        (int32_t)(PAUSED_SAMPLE_CALLS / 2 + id_hash(thread->now) % PAUSED_SAMPLE_CALLS);
    process_lock();
    session_add_paused_sample(id);
    process_unlock();
}

struct entry {
    const struct hook_call *hook;
    bool is_skipped;
};

static void prepare_enter(struct thread *thread, void *argument) {
    struct entry *entry = argument;
    struct call call = entry->hook->call;
    thread_catch_up(thread);
    bool is_watched = thread_is_watched(thread);
    uint32_t id = thread_is_recording(thread) || is_watched ? thread_function_id(call.function) : 0;
    if ((entry->is_skipped = thread_function_is_skipped(call.function))) {
        silence_site(entry->hook);
        return;
    }
    if (is_watched && id && thread_cache.calls_to_sample < 0)
        sample_paused_call(thread, id);
    stacks_follow_entry(thread, call, entry->hook->call_site);
    if (thread->depth == thread->capacity)
        leave_piled_calls(thread, call);
    thread_reserve_depth(thread, thread->depth + 1);
}

static void commit_enter(struct thread *thread, void *argument) {
    struct entry *entry = argument;
    prepare_enter(thread, entry);
    if (!entry->is_skipped)
        thread_enter(thread, entry->hook->call);
}

static void commit_exit(struct thread *thread, void *argument) {
    const struct hook_call *hook = argument;
    thread_catch_up(thread);
    if (thread_function_is_skipped(hook->call.function)) {
        silence_site(hook);
        return;
    }
    stacks_follow_exit(thread, hook->call);
    uint32_t depth = thread->depth;
    while (depth && !is_exit_of(thread->calls[depth], hook->call))
        depth--;
    if (depth) {
        thread_leave_dead_calls(thread, depth);
        thread_leave_to(thread, depth - 1, CODE_EXIT);
    } else if (kind_of(hook->call) == HOOK_GETS_NOTHING && registry_has_skipped()) {
        silence_site(hook);
    } else {
        thread_emit(thread, slot_for(CODE_STRAY_EXIT));
    }
}

static void run_slowly(const struct hook_call *hook, slow_job *job, void *argument) {
    if (kind_of(hook->call) == HOOK_GETS_NOTHING)
        slow_path_saving_registers(job, argument);
    else
        slow_path(job, argument);
}

void enter_after_miss(const struct hook_call *hook) {
    if (!IS_RELOCATED || is_idle_site(hook->call.function, hook->site) || try_enter(hook->call))
        return;
    // Committing outside the slow path keeps its system calls out of the callee's time. Committing
    // inside is the last resort that no signal can foil.
    struct entry entry = {hook, false};
    run_slowly(hook, prepare_enter, &entry);
    if (!entry.is_skipped && !try_enter(hook->call))
        run_slowly(hook, commit_enter, &entry);
}

void exit_after_miss(const struct hook_call *hook) {
    if (IS_RELOCATED && !try_exit(hook->call) && !is_idle_site(hook->call.function, hook->site))
        run_slowly(hook, commit_exit, (void *)hook);
}
