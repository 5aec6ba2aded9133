// One thread forks while others flush and start. Each child has a thread of its own.
// native: the emulator cannot start a thread in the child of a threaded program
// path: main 1
// path: worker 24
// path: worker;step 2400000
// path: forker 1
// path: forker;prepare 12
// path: forker;in_child 12
// path: forker;step 12
#include <pthread.h>

#include "case.h"

enum { FORKS = 12 };

static void prepare(void) {}

static void in_child(void) {}

static void *worker(void *argument) {
    REPEAT(MANY)
        step();
    return argument;
}

static void *forker(void *argument) {
    REPEAT(FORKS) {
        pthread_t thread;
        pthread_create(&thread, NULL, worker, NULL);
        pid_t child = fork();
        if (child == 0) {
            step();
            pthread_create(&thread, NULL, worker, NULL);
            exit(pthread_join(thread, NULL));
        }
        wait_for_success(child);
        pthread_join(thread, NULL);
    }
    return argument;
}

int main(void) {
    pthread_t thread;
    pthread_atfork(prepare, NULL, in_child);
    pthread_create(&thread, NULL, forker, NULL);
    return pthread_join(thread, NULL);
}
