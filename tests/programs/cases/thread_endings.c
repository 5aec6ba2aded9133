// Threads end by pthread_exit and by both kinds of cancellation, and so does the main thread.
// A destructor that sets its key again runs in all four rounds, outside the dead frames.
// path: main 1
// path: main;quit 1
// path: worker 30
// path: worker;quit 10
// path: worker;block 10
// path: worker;spin 10
// path: release 120
// path: survivor 1
// path: survivor;step 1
#include <pthread.h>
#include <semaphore.h>

#include "case.h"

static pthread_key_t key;
static pthread_t main_thread;
static sem_t ready;

static void release(void *value) {
    pthread_setspecific(key, value);
}

static void quit(void) {
    sem_post(&ready);
    pthread_exit(NULL);
}

static void block(void) {
    sem_post(&ready);
    pause();
}

static void spin(void) {
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    sem_post(&ready);
    for (;;)
        sched_yield();
}

static void *worker(void *ending) {
    pthread_setspecific(key, &key);
    ((void (*)(void))ending)();
    return NULL;
}

static void *survivor(void *argument) {
    pthread_join(main_thread, NULL);
    step();
    return argument;
}

int main(void) {
    void (*const endings[])(void) = {quit, block, spin};
    pthread_t thread;
    pthread_key_create(&key, release);
    sem_init(&ready, 0, 0);
    for (int i = 0; i < 30; i++) {
        pthread_create(&thread, NULL, worker, (void *)endings[i % 3]);
        sem_wait(&ready);
        if (endings[i % 3] != quit)
            pthread_cancel(thread);
        pthread_join(thread, NULL);
    }
    main_thread = pthread_self();
    pthread_create(&thread, NULL, survivor, NULL);
    quit();
}
