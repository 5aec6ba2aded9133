// gcc's hooks after inlining, on x86-64: `call __fentry__` comes first in a function, and
// `call __return__` before each return. They get no arguments, and must preserve every register.
#ifdef __x86_64__

#include "libraw/runtime/hooks/hooks.h"
#include "libraw/runtime/hooks/misses.h"

#define KEEPS_REGISTERS __attribute__((no_caller_saved_registers))

// For what follows a miss. Nothing has aligned the stack for a hook.
#define AFTER_MISS static KEEPS_REGISTERS __attribute__((used, noinline, force_align_arg_pointer))

enum { POP_R10 = 0x5a41 };

typedef uint16_t __attribute__((aligned(1), may_alias)) code_bytes;

EXPORT KEEPS_REGISTERS void fprof_internal_fentry(void);
EXPORT KEEPS_REGISTERS void fprof_internal_return(void);

// `frame` is where the hook's return address lies, just below that of the function.
ALWAYS_INLINE struct call entry_at(const uintptr_t *frame) {
    // A nested function pushes its static chain around the entry hook, but not around the exit's.
    if (UNLIKELY(*(const code_bytes *)frame[0] == POP_R10)) {
        __asm__(""); // a branch keeps the load from delaying what follows
        return (struct call){frame[0] | KEY_IS_ENTRY_SITE, (uintptr_t)(frame + 2)};
    }
    return (struct call){frame[0] | KEY_IS_ENTRY_SITE, (uintptr_t)(frame + 1)};
}

AFTER_MISS void missed_fentry(const uintptr_t *frame) {
    struct call call = entry_at(frame);
    enter_after_miss(&(struct hook_call){call, frame[0], *(const uintptr_t *)call.stack_pointer,
                                         fprof_internal_fentry});
}

AFTER_MISS void missed_return(const uintptr_t *frame) {
    exit_after_miss(
        &(struct hook_call){{0, (uintptr_t)(frame + 1)}, frame[0], 0, fprof_internal_return});
}

// If the compiler saw this call, the hook would save all registers every time.
#define CALL_UNSEEN(function, argument) \
    __asm__ volatile("call %P0" : : "i"(function), "D"(argument) : "memory", "cc")

void fprof_internal_fentry(void) {
    const uintptr_t *frame = (const uintptr_t *)__builtin_dwarf_cfa() - 1;
    if (has_thread_storage && UNLIKELY(!fast_enter(entry_at(frame), HOOK_GETS_NOTHING)))
        CALL_UNSEEN(missed_fentry, frame);
}

void fprof_internal_return(void) {
    const uintptr_t *frame = (const uintptr_t *)__builtin_dwarf_cfa() - 1;
    if (has_thread_storage &&
        UNLIKELY(!fast_exit((struct call){0, (uintptr_t)(frame + 1)}, HOOK_GETS_NOTHING)))
        CALL_UNSEEN(missed_return, frame);
}

#endif
