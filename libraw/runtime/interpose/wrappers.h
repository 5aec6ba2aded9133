// The functions of libc and the unwinder that leave calls without their exit hooks, change what an
// address means, start programs or confine the process. Wrapping them tells the runtime directly,
// at no cost to the fast path.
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

struct child_program {
    int folder; // that a relative name starts from; with an empty name, the program itself
    const char *name;
    bool is_searched; // in PATH
    char *const *words;
};

// These return what to pass on in place of their last argument, so that the child is recorded.
HIDDEN char *const *fprof_internal_child_environment(const struct child_program *program,
                                                     char *const *environment);
HIDDEN const char *fprof_internal_child_command(const char *command);

// Releases `used`, which one of those two returned for `given`.
HIDDEN void fprof_internal_child_started(const void *given, const void *used);

// Does that for a child that shared our memory until its exec succeeded.
HIDDEN void fprof_internal_child_left(int pid);

// For prctl, seccomp and clone.
HIDDEN void fprof_internal_before_system_call(long number, const long arguments[6]);

// For chroot, setuid and the like.
HIDDEN void fprof_internal_before_leaving_root(void);

HIDDEN int fprof_internal_lock_memory(int (*lock_all)(int), int flags);

// A `tid` of 0 is the calling thread.
HIDDEN void fprof_internal_thread_named(uint32_t tid, const char *name);

#ifdef FPROF_STATIC

#define FIND_REAL(name) extern char real_##name[] __asm__("__real_" #name)
#define WRAP(name) FIND_REAL(name)
#define WRAP_WITHOUT_REAL(name) extern char real_##name[]
#define REAL(name) ((void *)real_##name)
#define HAS_FOUND_REAL(name) true

static const bool wrappers_are_idle = false;
static inline void wrappers_start(void) {}

static inline bool is_glibc(void) {
    return true;
}

#else

struct real_function {
    const char *name;
    void *_Atomic address;
};

#define FIND_REAL(name) \
    __attribute__((used, section("fprof_reals"))) static struct real_function real_##name = {#name}

// The wrapper is named __wrap_NAME here too, so that the archive's link flags do no harm.
#define WRAP_WITHOUT_REAL(name) __asm__(".globl " #name "\n.set " #name ", __wrap_" #name)
#define WRAP(name)           \
    WRAP_WITHOUT_REAL(name); \
    FIND_REAL(name)
#define HAS_FOUND_REAL(name) (real_##name.address != NULL)
#define REAL(name) wrappers_real(&real_##name, __builtin_return_address(0))

HIDDEN void *wrappers_real(struct real_function *real, void *caller);

// Set if the program itself has hooks, such as its own copy of the runtime.
extern HIDDEN bool wrappers_are_idle;
HIDDEN void wrappers_start(void);

// LD_PRELOAD also reaches the musl programs of a recorded script. The library must load there, so
// its references to what only glibc has are weak. It then only passes the recording on to children.
HIDDEN bool is_glibc(void);

#endif

// The real function, with the type of its wrapper.
#define CALL_REAL(name) ((__typeof__(__wrap_##name) *)REAL(name))

#define DEFINE_WRAPPER(result, name, ...)     \
    EXPORT result __wrap_##name(__VA_ARGS__); \
    result __wrap_##name(__VA_ARGS__)

// For a wrapper in a .S file: starts the function that it calls first, which returns the real one.
#define WRAP_IN_ASSEMBLY(name, result, ...)                  \
    FIND_REAL(name);                                         \
    HIDDEN result fprof_internal_before_##name(__VA_ARGS__); \
    result fprof_internal_before_##name(__VA_ARGS__)
