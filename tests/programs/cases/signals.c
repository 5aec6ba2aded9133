// Most of these signals land inside a hook or a flush. The handler's calls still all count.
// under: on_alarm tally
// under: main step
// under: main,step on_alarm
#include <signal.h>
#include <sys/time.h>

#include "case.h"

static volatile long ticks;

static void tally(void) {
    ticks++;
}

static void on_alarm(int signal) {
    (void)signal;
    tally();
}

int main(void) {
    long steps = 0;
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 100}, {0, 100}}, NULL);
    for (; ticks < 200; steps++)
        step();
    signal(SIGALRM, SIG_IGN);
    printf("calls on_alarm %ld\ncalls tally %ld\ncalls step %ld\n", ticks, ticks, steps);
    return 0;
}
