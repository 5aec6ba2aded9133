// A coroutine ends, and glibc goes on where getcontext was, with no wrapper on the way.
// path: main 1
// path: main;step 2
// path: coroutine 1
// path: coroutine;step 1
#include "context.h"

static void coroutine(void) {
    step();
}

int main(void) {
    static char stack[STACK_BYTES];
    static ucontext_t landing, context;
    static volatile int landings;
    make_coroutine(&context, coroutine, stack, &landing);
    getcontext(&landing);
    step();
    if (++landings == 1)
        setcontext(&context);
    return 0;
}
