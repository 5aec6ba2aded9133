// Coroutines take turns on one stack, and keep a copy of only the part that they know is in use.
// path: main 1
// path: counter 2
// path: counter;yield 20
// path: counter;step 18
#include <string.h>

#include "context.h"

static _Alignas(16) char stack[STACK_BYTES];
static ucontext_t scheduler;
static struct coroutine {
    ucontext_t context;
    char copy[STACK_BYTES];
} coroutines[2], *running;

UNTRACED static NOINLINE void save_stack(void) {
    size_t unused = (char *)__builtin_frame_address(0) - stack;
    memcpy(running->copy + unused, stack + unused, STACK_BYTES - unused);
}

static NOINLINE void yield(void) {
    save_stack();
    swapcontext(&running->context, &scheduler);
}

static void counter(void) {
    for (int i = 0;; i++) {
        printf("%d\n", i);
        yield();
        step();
    }
}

int main(void) {
    for (int i = 0; i < 20; i++) {
        running = &coroutines[i % 2];
        memcpy(stack, running->copy, STACK_BYTES);
        if (i < 2)
            make_coroutine(&running->context, counter, stack, NULL);
        swapcontext(&scheduler, &running->context);
    }
    return 0;
}
