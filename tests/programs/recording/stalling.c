// Serves a request for each line of its input, and says "done" after each. A line is a way to serve
// it, and how many milliseconds it takes, as in "thread 300".
#define _GNU_SOURCE
#include <fprof.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define UNTRACED __attribute__((no_instrument_function))

enum { THREADS = 4, BUSY_CALLS = 200000 };

static volatile unsigned sink;
static long ms;

static void leaf(void) {
    sink++;
}

static void cause(void) {
    usleep((useconds_t)ms * 1000);
}

static void request(long calls) {
    for (long i = 0; i < calls; i++)
        leaf();
    cause();
    for (long i = 0; i < calls; i++)
        leaf();
}

static void *in_thread(void *barrier) {
    pthread_barrier_wait(barrier);
    request(0);
    return NULL;
}

UNTRACED static void serve_in_threads(unsigned count) {
    pthread_t threads[THREADS];
    pthread_barrier_t barrier;
    pthread_barrier_init(&barrier, NULL, count);
    for (unsigned i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, in_thread, &barrier);
    for (unsigned i = 0; i < count; i++)
        pthread_join(threads[i], NULL);
}

UNTRACED static void serve(const char *way) {
    if (strcmp(way, "quiet") == 0 || strcmp(way, "busy") == 0) {
        request(*way == 'b' ? BUSY_CALLS : 0);
    } else if (strcmp(way, "thread") == 0 || strcmp(way, "together") == 0) {
        serve_in_threads(way[1] == 'h' ? 1 : THREADS);
    } else if (strcmp(way, "span") == 0) {
        fprof_begin("request");
        cause();
        fprof_end();
    } else if (strcmp(way, "take") == 0) {
        signal((int)ms, SIG_IGN);
    } else if (fork()) {
        wait(NULL);
    } else {
        request(0);
        if (strcmp(way, "killed") == 0)
            raise(SIGKILL);
        exit(0);
    }
}

int main(void) {
    setvbuf(stdout, NULL, _IONBF, 0);
    printf("%d\n", getpid());
    for (char line[64]; fgets(line, sizeof line, stdin); puts("done")) {
        char *rest = line;
        const char *way = strsep(&rest, " ");
        ms = strtol(rest, NULL, 10);
        serve(way);
    }
    return 0;
}
