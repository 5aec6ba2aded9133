// What the cases about coroutines share.
#pragma once

#include <ucontext.h>

#include "case.h"

enum { STACK_BYTES = 64 << 10 };

UNTRACED static inline void make_coroutine(ucontext_t *context, void (*function)(void), char *stack,
                                           ucontext_t *link) {
    getcontext(context);
    context->uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    context->uc_link = link;
    makecontext(context, function, 0);
}
