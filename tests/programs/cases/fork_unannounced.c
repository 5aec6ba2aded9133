// Forks that run no pthread_atfork handlers, with children that return from the forking function.
// native: the emulator ignores MADV_WIPEONFORK
// path: main 1
// path: main;split 2
// path: main;split;step 4
// path: main;step 300000
#include <signal.h>
#include <sys/syscall.h>

#include "case.h"

static pid_t split(int by_system_call) {
    pid_t child = by_system_call ? (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) : _Fork();
    step();
    return child;
}

int main(void) {
    pid_t child = split(0), grandchild = child ? 0 : split(1);
    REPEAT(MANY)
        step();
    if (child || grandchild)
        wait_for_success(child + grandchild);
    return 0;
}
