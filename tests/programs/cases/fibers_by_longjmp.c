// Fibers that switch by longjmp, each on a stack of its own, as QEMU's do.
// path: main 1
// path: main;resume 1000
// path: main;step 1000
// path: fiber 1
// path: fiber;produce 1000
// path: fiber;produce;yield 1000
// path: fiber;produce;step 999
#undef _FORTIFY_SOURCE
#include <setjmp.h>

#include "context.h"

static jmp_buf in_scheduler, in_fiber;
static ucontext_t start;

static NOINLINE void yield(void) {
    if (!_setjmp(in_fiber))
        _longjmp(in_scheduler, 1);
}

static void produce(void) {
    yield();
    step();
}

static void fiber(void) {
    for (;;)
        produce();
}

static NOINLINE void resume(int is_first) {
    if (_setjmp(in_scheduler))
        return;
    if (is_first)
        setcontext(&start);
    _longjmp(in_fiber, 1);
}

int main(void) {
    static char stack[STACK_BYTES];
    make_coroutine(&start, fiber, stack, NULL);
    for (int i = 0; i < 1000; i++) {
        resume(i == 0);
        step();
    }
    return 0;
}
