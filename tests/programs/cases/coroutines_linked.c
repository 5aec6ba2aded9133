// Coroutines end through uc_link, on stacks inside main's own frame. One yields from far down.
// calls: descend 100
// calls: step 2
// under: first,descend descend
// under: first,second step
// under: root first
// under: root second
// under: main between
#include "context.h"

static ucontext_t scheduler, contexts[2];

static void descend(int depth) {
    if (depth > 1)
        descend(depth - 1);
    else
        swapcontext(&contexts[0], &scheduler);
}

static void first(void) {
    descend(100);
    step();
}

static void second(void) {
    step();
}

static void between(void) {}

int main(void) {
    char stacks[2][STACK_BYTES];
    make_coroutine(&contexts[0], first, stacks[0], &contexts[1]);
    make_coroutine(&contexts[1], second, stacks[1], &scheduler);
    REPEAT(2) {
        swapcontext(&scheduler, &contexts[0]);
        between();
    }
    return 0;
}
