// A fiber library with a switch of its own, which no wrapper knows of.
// may warn: switched stacks unseen
// path: main 1
// path: main;resume 1000
// path: fiber 1
// path: fiber;produce 1000
// path: fiber;produce;yield 1000
// path: fiber;produce;step 999
#include "context.h"

static void *in_scheduler[5], *in_fiber[5];
static ucontext_t start;

UNTRACED static NOINLINE void jump(void **to) {
    __builtin_longjmp(to, 1);
}

UNTRACED static NOINLINE void switch_to(void **from, void **to) {
    if (__builtin_setjmp(from))
        return;
    if (!to[0] && !to[1])
        setcontext(&start);
    jump(to);
}

static void yield(void) {
    switch_to(in_fiber, in_scheduler);
}

static void resume(void) {
    switch_to(in_scheduler, in_fiber);
}

static void produce(void) {
    yield();
    step();
}

static void fiber(void) {
    for (;;)
        produce();
}

int main(void) {
    static char stack[STACK_BYTES];
    make_coroutine(&start, fiber, stack, NULL);
    REPEAT(1000)
        resume();
    return 0;
}
