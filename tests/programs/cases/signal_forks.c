// A timer's handler forks, mostly inside a hook, and the child returns into that hook.
// calls: in_child 20
// under: main in_child
// under: main step
#include <signal.h>
#include <sys/time.h>

#include "case.h"

enum { FORKS = 20 };

static volatile int has_forked;
static volatile pid_t child;

static void on_alarm(int signal) {
    child = fork();
    has_forked = signal;
}

static void in_child(void) {}

int main(void) {
    long steps = 0;
    signal(SIGALRM, on_alarm);
    REPEAT(FORKS) {
        has_forked = 0;
        setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 100}}, NULL);
        for (; !has_forked; steps++)
            step();
        if (child == 0) {
            in_child();
            _exit(0);
        }
        wait_for_success(child);
    }
    // A child makes the call too, if it had not yet been recorded at the fork.
    printf("calls step %ld %ld\n", steps, steps + FORKS);
    return 0;
}
