// The process exits while its threads make calls and flush. The dump is whole, and has every call
// that was made before.
// under: worker,detour step
#include <limits.h>
#include <pthread.h>
#include <stdatomic.h>

#include "case.h"

enum { THREADS = 6 };

static atomic_long steps;
static atomic_int started;

static void detour(void) {
    step();
}

// Calls in no order make large frames, which take more than one page to write.
static void *worker(void *argument) {
    started++;
    for (unsigned random = 1;; steps++) {
        random = random * 1103515245 + 12345;
        (random >> 31 ? step : detour)();
    }
    return argument;
}

int main(void) {
    pthread_t thread;
    REPEAT(THREADS)
        pthread_create(&thread, NULL, worker, NULL);
    while (started < THREADS || steps < MANY)
        usleep(100);
    printf("calls worker %d\ncalls step %ld %ld\n", THREADS, steps, LONG_MAX);
    return 0;
}
