// Is killed with events in its spool only, and others in the dump only.
#include <pthread.h>
#include <signal.h>
#include <unistd.h>

#include "fprof.h"

static int ends[2];

static void leaf(void) {}

static void flushed(void) {
    for (int i = 0; i < 3; i++)
        leaf();
}

static void idle(void) {
    if (write(ends[1], "", 1) == 1)
        pause();
}

static void *worker(void *argument) {
    fprof_set_thread_name("idler");
    leaf();
    idle();
    return argument;
}

static void last(void) {
    for (int i = 0; i < 5; i++)
        leaf();
    fprof_begin("dying");
    raise(SIGKILL);
}

int main(void) {
    pthread_t thread;
    char byte;
    flushed();
    fprof_flush();
    if (pipe(ends) || pthread_create(&thread, NULL, worker, NULL) || read(ends[0], &byte, 1) != 1)
        return 1;
    fprof_set_metadata("release", "1.0");
    last();
}
