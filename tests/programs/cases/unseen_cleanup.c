// After pthread_exit, glibc jumps to each cleanup handler by a way of its own.
// repaired: the jump to a cleanup handler
// calls: worker 1
// calls: guarded 1
// calls: quit 1
// calls: clean_up 2
#include <pthread.h>

#include "case.h"

static void clean_up(void *text) {
    puts(text);
}

static void quit(void) {
    pthread_exit(NULL);
}

static void guarded(void) {
    pthread_cleanup_push(clean_up, "inner");
    quit();
    pthread_cleanup_pop(0);
}

static void *worker(void *argument) {
    pthread_cleanup_push(clean_up, "outer");
    guarded();
    pthread_cleanup_pop(0);
    return argument;
}

int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, worker, NULL);
    return pthread_join(thread, NULL);
}
