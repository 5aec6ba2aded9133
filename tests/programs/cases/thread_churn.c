// Detached threads start while others are ending, and take over their state.
// path: main 1
// path: worker 400
// path: worker;step 40000
// path: release 400
// path: release;step 40000
#include <pthread.h>
#include <semaphore.h>

#include "case.h"

enum { THREADS = 400, AT_ONCE = 8 };

static pthread_key_t key;
static sem_t places;

static void release(void *value) {
    REPEAT(100)
        step();
    sem_post(value);
}

static void *worker(void *argument) {
    pthread_setspecific(key, &places);
    REPEAT(100)
        step();
    return argument;
}

int main(void) {
    pthread_key_create(&key, release);
    sem_init(&places, 0, AT_ONCE);
    REPEAT(THREADS) {
        pthread_t thread;
        sem_wait(&places);
        CHECK(pthread_create(&thread, NULL, worker, NULL) == 0);
        pthread_detach(thread);
    }
    REPEAT(AT_ONCE)
        sem_wait(&places);
    return 0;
}
