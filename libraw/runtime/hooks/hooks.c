#include "libraw/runtime/hooks/hooks.h"

#include <string.h>

#include "libraw/runtime/thread/fast_path.h"
#include "libraw/runtime/thread/slow_path.h"

#define COLD static __attribute__((noinline))

enum { MAX_INLINED_RECURSION = 64 };

// Hooks can run very early: in ifunc resolvers, or in the program's own memcpy. Those calls go
// unrecorded.
#ifdef FPROF_STATIC
static bool has_thread_storage;

static void note_thread_storage(void) {
    has_thread_storage = true;
}

__attribute__((used, section(".preinit_array"))) static void (*const at_start)(void) =
    note_thread_storage;

#define TOO_EARLY_FOR_FAST_PATH (!has_thread_storage)
#define TOO_EARLY_FOR_SLOW_PATH false
#else
// Until the library is relocated, the fast path reads a harmless word for its key, and fails.
static const void *const volatile own_address = (const void *)&own_address;

#define TOO_EARLY_FOR_FAST_PATH false
#define TOO_EARLY_FOR_SLOW_PATH (own_address != &own_address)
#endif

// A loop around a jump that cannot be seen piles up dead calls, and no exit need ever give them
// away. Live calls of one function share a stack pointer only as far as a recursion was inlined.
static void leave_piled_calls(struct thread *thread, const struct call *call) {
    uint32_t outermost = 0, count = 0;
    for (uint32_t depth = thread->depth; depth; depth--) {
        if (memcmp(&thread->calls[depth], call, sizeof *call) == 0) {
            outermost = depth;
            count++;
        }
    }
    if (count > MAX_INLINED_RECURSION)
        thread_leave_to(thread, outermost - 1, CODE_FORCED_EXIT);
}

static void prepare_enter(struct thread *thread, void *call) {
    thread_catch_up(thread);
    if (thread->depth == thread->capacity)
        leave_piled_calls(thread, call);
    if (thread_reserve_depth(thread, thread->depth + 1) && thread_is_recording(thread))
        thread_function_id(((struct call *)call)->function);
}

static void commit_enter(struct thread *thread, void *call) {
    thread_catch_up(thread);
    thread_enter(thread, *(struct call *)call);
}

static void commit_exit(struct thread *thread, void *function) {
    thread_catch_up(thread);
    uint32_t depth = thread->depth;
    while (depth && thread->calls[depth].function != (uintptr_t)function)
        depth--;
    if (!depth) {
        thread_emit(thread, slot_for(CODE_STRAY_EXIT));
        return;
    }
    thread_leave_to(thread, depth, CODE_FORCED_EXIT);
    thread_leave_to(thread, depth - 1, CODE_EXIT);
}

COLD void enter_slowly(uintptr_t function, uintptr_t stack_pointer) {
    struct call call = {function, stack_pointer};
    if (TOO_EARLY_FOR_SLOW_PATH || try_enter(call))
        return;
    // Committing outside the slow path keeps its system calls out of the callee's time. Committing
    // inside is the last resort that no signal can foil.
    slow_path(prepare_enter, &call);
    if (!try_enter(call))
        slow_path(commit_enter, &call);
}

COLD void exit_slowly(uintptr_t function) {
    if (!TOO_EARLY_FOR_SLOW_PATH && !try_exit(function))
        slow_path(commit_exit, (void *)function);
}

void hook_enter(void *function, void *call_site) {
    (void)call_site;
    if (TOO_EARLY_FOR_FAST_PATH)
        return;
    struct call call = {(uintptr_t)function, (uintptr_t)__builtin_dwarf_cfa()};
    if (UNLIKELY(!fast_enter(call)))
        enter_slowly(call.function, call.stack_pointer);
}

void hook_exit(void *function, void *call_site) {
    (void)call_site;
    if (TOO_EARLY_FOR_FAST_PATH)
        return;
    if (UNLIKELY(!fast_exit((uintptr_t)function)))
        exit_slowly((uintptr_t)function);
}

#define EXPORT_AS(hook, name) EXPORT __typeof__(hook) name __attribute__((alias(#hook)))

#ifdef FPROF_STATIC
EXPORT_AS(hook_enter, __cyg_profile_func_enter);
EXPORT_AS(hook_exit, __cyg_profile_func_exit);
#else
// glibc has empty hooks. Its version wins over them when we are preloaded; ours wins in a plugin
// whose host has never heard of us.
#define EXPORT_VERSIONED(hook, name)                                 \
    EXPORT_AS(hook, versioned_##hook##_fprof);                       \
    EXPORT_AS(hook, versioned_##hook##_glibc);                       \
    __asm__(".symver versioned_" #hook "_fprof, " name "@@FPROF_1\n" \
            ".symver versioned_" #hook "_glibc, " name "@" GLIBC_BASE_VERSION)
EXPORT_VERSIONED(hook_enter, "__cyg_profile_func_enter");
EXPORT_VERSIONED(hook_exit, "__cyg_profile_func_exit");
#endif
