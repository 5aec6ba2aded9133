// A timer's handler leaves by siglongjmp, mostly out of a hook or a flush.
// calls: work 200
// calls: on_alarm 200
// calls: recover 200
// under: main work
// under: main recover
// under: work step
// under: work,step on_alarm
#include <setjmp.h>
#include <signal.h>
#include <sys/time.h>

#include "case.h"

enum { JUMPS = 200 };

static sigjmp_buf landing;
static volatile long steps;

static void on_alarm(int signal) {
    siglongjmp(landing, signal);
}

static void work(void) {
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 100}}, NULL);
    for (;; steps++)
        step();
}

static void recover(void) {}

int main(void) {
    signal(SIGALRM, on_alarm);
    for (volatile int i = 0; i < JUMPS; i++) {
        if (!sigsetjmp(landing, 1))
            work();
        recover();
    }
    // A jump may come between a call and its being counted here.
    printf("calls step %ld %ld\n", steps, steps + JUMPS);
    return 0;
}
