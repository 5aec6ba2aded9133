// Handlers nest and flush on an alternate stack, below the thread's own and then inside it, and
// leave by returning and by siglongjmp.
// path: main 1
// path: main;provoke 4
// path: main;provoke;outer_handler 4
// path: main;provoke;outer_handler;inner_handler 4
// path: main;provoke;outer_handler;inner_handler;step 400000
// path: main;step 4
#include <setjmp.h>
#include <signal.h>

#include "case.h"

enum { STACK_BYTES = 64 << 10 };

static sigjmp_buf landing;
static volatile int round_number;

static void inner_handler(int signal) {
    REPEAT(MANY)
        step();
    if (round_number % 2)
        siglongjmp(landing, signal);
}

static void outer_handler(int signal) {
    (void)signal;
    raise(SIGUSR2);
}

static void provoke(void) {
    raise(SIGUSR1);
}

int main(void) {
    static char low[STACK_BYTES];
    char high[STACK_BYTES];
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = outer_handler, .sa_flags = SA_ONSTACK},
              NULL);
    sigaction(SIGUSR2, &(struct sigaction){.sa_handler = inner_handler, .sa_flags = SA_ONSTACK},
              NULL);
    for (; round_number < 4; round_number++) {
        stack_t stack = {.ss_sp = round_number < 2 ? low : high, .ss_size = STACK_BYTES};
        CHECK(sigaltstack(&stack, NULL) == 0);
        if (!sigsetjmp(landing, 1))
            provoke();
        step();
    }
    return 0;
}
