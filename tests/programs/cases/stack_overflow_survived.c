// The program catches its own stack overflow, which mostly strikes inside a hook, and goes on.
// calls: on_overflow 20
// under: descend on_overflow
// under: run step
#include <alloca.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>

#include "case.h"

enum { OVERFLOWS = 20 };

static sigjmp_buf landing;
static volatile long calls;

static void on_overflow(int signal) {
    siglongjmp(landing, signal);
}

static NOINLINE void descend(void) {
    if (++calls)
        descend();
    __asm__ volatile("");
}

static void *run(void *argument) {
    static char stack[64 << 10];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    for (volatile int i = 0; i < OVERFLOWS; i++) {
        *(volatile char *)alloca(8) = 0; // so that it strikes at another instruction
        if (!sigsetjmp(landing, 1))
            descend();
        step();
    }
    return argument;
}

int main(void) {
    pthread_t thread;
    pthread_attr_t attributes;
    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_overflow, .sa_flags = SA_ONSTACK},
              NULL);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 128 << 10);
    pthread_create(&thread, &attributes, run, NULL);
    pthread_join(thread, NULL);
    printf("calls descend %ld\n", calls);
    return 0;
}
