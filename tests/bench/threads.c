// threads short N: N threads, one after another, that make a few calls each.
// threads live N:  N threads at once, that each make enough calls to use all of their buffer.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static pthread_barrier_t all_busy;

static void step(void) {
    __asm__ volatile("");
}

static void *run(void *is_live) {
    for (int i = 0; i < (is_live ? 100000 : 3); i++)
        step();
    if (is_live)
        pthread_barrier_wait(&all_busy);
    return NULL;
}

int main(int argc, char **argv) {
    if (argc < 3)
        return 2;
    unsigned count = (unsigned)strtoul(argv[2], NULL, 10);
    void *is_live = strcmp(argv[1], "live") == 0 ? &all_busy : NULL;
    pthread_barrier_init(&all_busy, NULL, count + 1);
    for (unsigned i = 0; i < count; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, run, is_live) != 0)
            return 1;
        if (!is_live)
            pthread_join(thread, NULL);
    }
    if (is_live)
        pthread_barrier_wait(&all_busy);
    return 0;
}
