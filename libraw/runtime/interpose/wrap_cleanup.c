// After pthread_exit or a cancellation, glibc reaches each handler of pthread_cleanup_push by a
// longjmp of its own. The first sign of that is this call, which follows the handler.
#include "libraw/runtime/interpose/wrappers.h"

WRAP(__pthread_unwind_next);
EXPORT void __wrap___pthread_unwind_next(struct __jmp_buf_tag *buffer);
void __wrap___pthread_unwind_next(struct __jmp_buf_tag *buffer) {
    fprof_internal_jumped(*note_in(buffer));
    ((void (*)(struct __jmp_buf_tag *))REAL(__pthread_unwind_next))(buffer);
}
