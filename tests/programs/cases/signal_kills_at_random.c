// Children are killed wherever they happen to be, which is often in the middle of a flush.
// under: child step
#include <signal.h>
#include <sys/mman.h>

#include "case.h"

enum { CHILDREN = 10 };

static volatile long *steps;

static void child(void) {
    for (;; ++*steps)
        step();
}

int main(void) {
    steps = mmap(NULL, sizeof *steps, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    REPEAT(CHILDREN) {
        long before = *steps;
        pid_t pid = fork();
        if (pid == 0)
            child();
        while (*steps < before + MANY / 2)
            usleep(100);
        kill(pid, SIGKILL);
        wait(NULL);
    }
    printf("calls child %d\ncalls step %ld %ld\n", CHILDREN, *steps, *steps + CHILDREN);
    return 0;
}
