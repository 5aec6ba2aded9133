// Endless recursion. A child does it, so that its parent can tell how far it came.
// under: main,descend descend
#include <signal.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "case.h"

static volatile long *calls;

static NOINLINE void descend(void) {
    volatile char frame[200];
    frame[0] = 1;
    if (++*calls)
        descend();
    CHECK(frame[0]);
}

int main(void) {
    calls = mmap(NULL, sizeof *calls, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (fork() == 0) {
        setrlimit(RLIMIT_STACK, &(struct rlimit){1 << 20, 1 << 20});
        descend();
    }
    int status;
    CHECK(wait(&status) > 0 && WIFSIGNALED(status) && WTERMSIG(status) == SIGSEGV);
#ifdef AFTER_INLINING // the last call may be recorded before its frame overflows the stack
    printf("calls descend %ld %ld\n", *calls, *calls + 1);
#else
    printf("calls descend %ld\n", *calls);
#endif
    return 0;
}
