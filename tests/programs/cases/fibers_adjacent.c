// Fibers on small stacks that lie side by side switch straight to one another, all through the same
// function. One has a frame that is larger than the way to its neighbour. Then the stacks are reused.
// may warn: switched stacks unseen
// path: main 1
// path: main;yield 300
// path: upper 3
// path: upper;yield 300
// path: middle 3
// path: middle;large 300
// path: middle;large;yield 300
// path: lower 3
// path: lower;step 300
// path: lower;yield 300
#include "fiber.h"

enum { STACK_BYTES = 16 << 10, FIBERS = 4 };

static void *places[FIBERS];
static int running;

static NOINLINE void yield(void) {
    int from = running;
    running = (running + 1) % FIBERS;
    switch_fiber(&places[from], places[running]);
}

static void upper(void) {
    for (;;)
        yield();
}

static NOINLINE void large(void) {
    volatile char buffer[9000];
    buffer[0] = 1;
    yield();
    CHECK(buffer[0]);
}

static void middle(void) {
    for (;;)
        large();
}

static void lower(void) {
    for (;;) {
        step();
        yield();
    }
}

int main(void) {
    static _Alignas(16) char stacks[3][STACK_BYTES];
    for (int round = 0; round < 3; round++) {
        places[1] = make_fiber(upper, stacks[2], STACK_BYTES);
        places[2] = make_fiber(middle, stacks[1], STACK_BYTES);
        places[3] = make_fiber(lower, stacks[0], STACK_BYTES);
        REPEAT(100)
            yield();
    }
    return 0;
}
