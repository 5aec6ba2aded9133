// A timer's handler switches between two coroutines, wherever they are.
// under: first first_step
// under: second second_step
#include <signal.h>
#include <sys/time.h>

#include "context.h"

enum { SWITCHES = 200 };

static ucontext_t scheduler, contexts[2];
static volatile int switches, running;
static long steps[2];

static void on_alarm(int signal) {
    (void)signal;
    if (switches < SWITCHES) {
        switches++;
        swapcontext(&contexts[running], &scheduler);
    }
}

static void first_step(void) {
    steps[0]++;
}

static void second_step(void) {
    steps[1]++;
}

UNTRACED static void run_with_alarms(void (*work)(void)) {
    sigset_t none;
    sigemptyset(&none);
    work();
    sigprocmask(SIG_SETMASK, &none, NULL);
    while (switches < SWITCHES)
        work();
}

static void first(void) {
    run_with_alarms(first_step);
}

static void second(void) {
    run_with_alarms(second_step);
}

int main(void) {
    static char stacks[2][STACK_BYTES];
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    signal(SIGALRM, on_alarm);
    make_coroutine(&contexts[0], first, stacks[0], &scheduler);
    make_coroutine(&contexts[1], second, stacks[1], &scheduler);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    REPEAT(SWITCHES + 2) {
        running = !running;
        swapcontext(&scheduler, &contexts[running]);
    }
    printf("calls first_step %ld\ncalls second_step %ld\n", steps[0], steps[1]);
    return 0;
}
