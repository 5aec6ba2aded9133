// setcontext as a longjmp, to where getcontext was, and again and again to where swapcontext was.
// path: main 1
// path: main;retry 8
// path: main;retry;jump 8
// path: main;step 10
// path: coroutine 1
#include "context.h"

static ucontext_t landing;
static volatile int tries;

static NOINLINE void jump(void) {
    setcontext(&landing);
}

static NOINLINE void retry(void) {
    jump();
}

static void coroutine(void) {}

int main(void) {
    getcontext(&landing);
    step();
    if (++tries < 5)
        retry();

    static char stack[STACK_BYTES];
    static ucontext_t other;
    make_coroutine(&other, coroutine, stack, &landing);
    swapcontext(&landing, &other);
    step();
    if (++tries < 10)
        retry();
    return 0;
}
