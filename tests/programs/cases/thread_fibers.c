// Two threads take fibers from one queue, so each fiber keeps moving between them. No hook runs
// between a fiber's leaving one thread and its turning up on the other.
// flags: -pthread
// may warn: switched stacks unseen
// path: main 1
// path: schedule 2
// path: task 200
// path: task;descend 200
// path: task;descend;descend 200
// path: task;descend;descend;yield 2000
// path: task;descend;descend;step 2000
// path: task;yield 200
#include <pthread.h>

#include "fiber.h"

enum { STACK_BYTES = 32 << 10, FIBERS = 200, TURNS = 11 };

static struct fiber {
    void *place, *scheduler;
    pthread_mutex_t lock;
} fibers[FIBERS];

static _Alignas(STACK_BYTES) char stacks[FIBERS][STACK_BYTES];
static _Atomic int turn;

static NOINLINE void yield(void) {
    struct fiber *self = &fibers[((char *)__builtin_frame_address(0) - stacks[0]) / STACK_BYTES];
    switch_fiber(&self->place, self->scheduler);
}

static NOINLINE void descend(int depth) {
    if (depth)
        descend(depth - 1);
    REPEAT(depth ? 0 : TURNS - 1) {
        yield();
        step();
    }
}

static void task(void) {
    descend(1);
    yield();
}

static void *schedule(void *argument) {
    for (int mine; (mine = turn++) < FIBERS * TURNS;) {
        struct fiber *fiber = &fibers[mine % FIBERS];
        pthread_mutex_lock(&fiber->lock);
        switch_fiber(&fiber->scheduler, fiber->place);
        pthread_mutex_unlock(&fiber->lock);
    }
    return argument;
}

int main(void) {
    pthread_t threads[2];
    for (int i = 0; i < FIBERS; i++)
        fibers[i].place = make_fiber(task, stacks[i], STACK_BYTES);
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, schedule, NULL);
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
