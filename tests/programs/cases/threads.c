// Joined threads, a thread-specific destructor, and a thread still blocked when the process exits.
// path: main 1
// path: worker 4
// path: worker;step 400000
// path: release 4
// path: release;step 4
// path: lingerer 1
// path: lingerer;step 7
#include <pthread.h>
#include <semaphore.h>

#include "case.h"

static pthread_key_t key;
static sem_t ready;

static void release(void *value) {
    (void)value;
    step();
}

static void *worker(void *argument) {
    pthread_setspecific(key, &key);
    REPEAT(MANY)
        step();
    return argument;
}

static void *lingerer(void *argument) {
    REPEAT(7)
        step();
    sem_post(&ready);
    pause();
    return argument;
}

int main(void) {
    pthread_t workers[4], late;
    pthread_key_create(&key, release);
    sem_init(&ready, 0, 0);
    pthread_create(&late, NULL, lingerer, NULL);
    for (int i = 0; i < 4; i++)
        pthread_create(&workers[i], NULL, worker, NULL);
    for (int i = 0; i < 4; i++)
        pthread_join(workers[i], NULL);
    return sem_wait(&ready);
}
