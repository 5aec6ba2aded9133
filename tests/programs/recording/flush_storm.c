// Flushes again and again while 64 threads are busy, until recording has stopped.
#include <fprof.h>
#include <pthread.h>
#include <stdatomic.h>

enum { THREADS = 64 };

static atomic_bool is_done;

static void step(void) {
    __asm__ volatile("");
}

static void *work(void *argument) {
    while (!is_done)
        step();
    return argument;
}

int main(void) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, NULL);
    while (fprof_is_active())
        fprof_flush();
    is_done = true;
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
