// A coroutine goes on in one new thread after another.
// path: main 1
// path: carrier 20
// path: carrier;step 20
// path: traveller 1
// path: traveller;travel 20
// path: traveller;travel;step 19
#include <pthread.h>

#include "context.h"

static ucontext_t home, context;

static void travel(void) {
    swapcontext(&context, &home);
    step();
}

static void traveller(void) {
    for (;;)
        travel();
}

static void *carrier(void *argument) {
    swapcontext(&home, &context);
    step();
    return argument;
}

int main(void) {
    static char stack[STACK_BYTES];
    make_coroutine(&context, traveller, stack, NULL);
    REPEAT(20) {
        pthread_t thread;
        pthread_create(&thread, NULL, carrier, NULL);
        pthread_join(thread, NULL);
    }
    return 0;
}
