// Boost's fibers and coroutines switch through these two functions. A context is a stack pointer.
//
// Only the shared library has them, and under a version that the dynamic loader accepts but a
// linker does not. Otherwise -lfprof before a static Boost would leave the program with no real
// ones.
#ifndef FPROF_STATIC

#include "libraw/runtime/interpose/jumps.h"
#include "libraw/runtime/interpose/wrappers.h"

struct transfer {
    void *context, *data;
};

typedef struct transfer switcher(void *to, void *data, void *function);

// The call is a tail call, so that the wrapper leaves nothing on a stack that may never be resumed.
#define WRAP_SWITCH(name)                                                    \
    EXPORT switcher versioned_##name;                                        \
    struct transfer versioned_##name(void *to, void *data, void *function) { \
        static struct real_function real_##name = {#name};                   \
        switcher *real = (switcher *)REAL(name);                             \
        fprof_internal_switch_stack(to);                                     \
        return real(to, data, function);                                     \
    }                                                                        \
    __asm__(".symver versioned_" #name ", " #name "@FPROF_1")

WRAP_SWITCH(jump_fcontext);
WRAP_SWITCH(ontop_fcontext);

#endif
