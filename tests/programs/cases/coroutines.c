// Two coroutines share a thread. Each has its own stack, and so its own root in the tree.
// path: main 1
// path: main;resume 200
// path: producer 1
// path: producer;produce 100
// path: producer;produce;yield 100
// path: consumer 1
// path: consumer;consume 100
// path: consumer;consume;yield 100
#include "context.h"

static ucontext_t scheduler, contexts[2];
static char stacks[2][STACK_BYTES];

static void yield(int self) {
    CHECK(swapcontext(&contexts[self], &scheduler) == 0);
}

static void resume(int which) {
    CHECK(swapcontext(&scheduler, &contexts[which]) == 0);
}

static void produce(void) {
    yield(0);
}

static void consume(void) {
    yield(1);
}

static void producer(void) {
    for (;;)
        produce();
}

static void consumer(void) {
    for (;;)
        consume();
}

int main(void) {
    make_coroutine(&contexts[0], producer, stacks[0], NULL);
    make_coroutine(&contexts[1], consumer, stacks[1], NULL);
    for (int i = 0; i < 200; i++)
        resume(i % 2);
    return 0;
}
