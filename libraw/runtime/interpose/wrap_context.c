// The wrapper of swapcontext keeps nothing on the stack. A program may resume one context twice, or
// copy a shared stack away and back, and neither preserves what lies below the caller's frame.

#include "libraw/runtime/interpose/jumps.h"
#include "libraw/runtime/interpose/wrappers.h"

static int swap_with_frame(ucontext_t *from, const ucontext_t *to);

struct swap {
    void *function;
    uint64_t token;
};

WRAP_IN_ASSEMBLY(swapcontext, struct swap, ucontext_t *from, const ucontext_t *to) {
    // Another wrapper, such as a sanitizer's, would not pass our registers on.
    void *real = REAL(swapcontext);
    return fprof_internal_is_in_libc(real) ? (struct swap){real, fprof_internal_suspend(from, to)}
                                           : (struct swap){(void *)swap_with_frame, 0};
}

static int swap_with_frame(ucontext_t *from, const ucontext_t *to) {
    uint64_t token = fprof_internal_suspend(from, to);
    int result = ((int (*)(ucontext_t *, const ucontext_t *))REAL(swapcontext))(from, to);
    fprof_internal_resume(from, token);
    return result;
}

WRAP_IN_ASSEMBLY(setcontext, void *, const ucontext_t *to) {
    fprof_internal_suspend(NULL, to);
    return REAL(setcontext);
}
