// For fibers whose switches no wrapper sees.
#include "libraw/runtime/fprof.h"
#include "libraw/runtime/interpose/jumps.h"

EXPORT void fprof_switch_stack(const void *stack_pointer) {
    fprof_internal_switch_stack(stack_pointer);
}
