// The functions of libc and the unwinder that leave calls without their exit hooks, or change what
// an address means. Wrapping them tells the runtime directly, at no cost to the fast path.
//
// The shared library interposes them. The archive cannot, so there they take the linker's --wrap;
// each wrap_* file is then a member of its own, and reaches the rest only through fprof_internal_*.
// The build finds what to wrap by the lines in those files that start with WRAP.
#pragma once

#include <setjmp.h>
#include <stdatomic.h>

#include "libraw/runtime/support/arch.h"

// A word that lets fprof_internal_jump find the current depth again.
HIDDEN void fprof_internal_note_depth(uint32_t *note);
HIDDEN void fprof_internal_jump(uint32_t note);

// For a jump that is learnt of too late: calls since then are under the wrong caller.
HIDDEN void fprof_internal_jumped(uint32_t note);

// A note lies in the padding after __mask_was_saved. The signal set will not do:
// pthread_cleanup_push passes a shorter buffer.
static inline uint32_t *note_in(struct __jmp_buf_tag *buffer) {
    _Static_assert(offsetof(struct __jmp_buf_tag, __saved_mask) ==
                       offsetof(struct __jmp_buf_tag, __mask_was_saved) + 8,
                   "a jmp_buf has four bytes of padding");
    return (uint32_t *)(&buffer->__mask_was_saved + 1);
}

// Leaves the calls whose frames lie below this stack pointer.
HIDDEN void fprof_internal_unwind(uintptr_t stack_pointer);

// Leaves the running context's calls, and keeps them in `from` unless that is NULL. Returns the
// token that enters them again, or 0 if there is no need.
HIDDEN uint64_t fprof_internal_suspend(ucontext_t *from, const ucontext_t *to);
HIDDEN void fprof_internal_resume(ucontext_t *from, uint64_t token);

HIDDEN int fprof_internal_dlclose(int (*real)(void *), void *handle);
HIDDEN void fprof_internal_vforked(void);
HIDDEN void fprof_internal_exit(int status);
void fprof_internal_unloaded(void);

#ifdef FPROF_STATIC

#define FIND_REAL(name) extern char real_##name[] __asm__("__real_" #name)
#define WRAP(name) FIND_REAL(name)
#define REAL(name) ((void *)real_##name)

static const bool wrappers_are_idle = false;
static inline void wrappers_start(void) {}

#else

struct real_function {
    const char *name;
    void *_Atomic address;
};

#define FIND_REAL(name) \
    __attribute__((used, section("fprof_reals"))) static struct real_function real_##name = {#name}

// The wrapper is named __wrap_NAME here too, so that the archive's link flags do no harm.
#define WRAP(name)                                              \
    __asm__(".globl " #name "\n.set " #name ", __wrap_" #name); \
    FIND_REAL(name)
#define REAL(name) wrappers_real(&real_##name, __builtin_return_address(0))

HIDDEN void *wrappers_real(struct real_function *real, void *caller);

// Set if the program itself has hooks, such as its own copy of the runtime.
extern HIDDEN bool wrappers_are_idle;
HIDDEN void wrappers_start(void);

#endif

// For a wrapper in a .S file: starts the function that it calls first, which returns the real one.
#define WRAP_IN_ASSEMBLY(name, result, ...)                  \
    FIND_REAL(name);                                         \
    HIDDEN result fprof_internal_before_##name(__VA_ARGS__); \
    result fprof_internal_before_##name(__VA_ARGS__)
