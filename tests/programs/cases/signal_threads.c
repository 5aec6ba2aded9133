// Signals chase threads from their first instruction to their last.
// under: worker step
// under: on_signal tally
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/time.h>

#include "case.h"

enum { THREADS = 100, STEPS = 5000 };

static atomic_long signals;

static void tally(void) {
    signals++;
}

static void on_signal(int signal) {
    (void)signal;
    tally();
}

static void *worker(void *argument) {
    REPEAT(STEPS)
        step();
    return argument;
}

int main(void) {
    sigset_t none, alarm;
    sigemptyset(&none);
    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    signal(SIGALRM, on_signal);
    raise(SIGALRM);
    pthread_sigmask(SIG_BLOCK, &alarm, NULL);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setsigmask_np(&attributes, &none);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    REPEAT(THREADS / 2) {
        pthread_t first, second;
        pthread_create(&first, &attributes, worker, NULL);
        pthread_create(&second, &attributes, worker, NULL);
        pthread_join(first, NULL);
        pthread_join(second, NULL);
    }
    printf("calls tally %ld\ncalls step %d\n", signals, THREADS * STEPS);
    return 0;
}
