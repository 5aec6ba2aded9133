// What jumps.c offers beside the wrappers of wrappers.h.
#pragma once

#include "libraw/runtime/support/arch.h"

HIDDEN void fprof_internal_longjmp(struct __jmp_buf_tag *buffer);

// The thread is about to go on at this stack pointer.
HIDDEN void fprof_internal_switch_stack(const void *stack_pointer);

// Rather than in another wrapper. Ask only about the real swapcontext: the answer is kept.
HIDDEN bool fprof_internal_is_in_libc(const void *function);
