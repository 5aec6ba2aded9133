// The child of vfork makes calls on its parent's stack, and never returns from them.
// path: main 1
// path: main;spawn 20
// path: main;spawn;child 20
// path: main;spawn;child;step 200000
// path: main;spawn;step 20
#include "case.h"

static void child(int by_exec) {
    REPEAT(10000)
        step();
    if (by_exec)
        execle("/bin/true", "true", (char *)NULL, (char *[]){NULL});
    _exit(0);
}

static NOINLINE void spawn(int by_exec) {
    pid_t pid = vfork();
    if (pid == 0)
        child(by_exec);
    step();
    wait_for_success(pid);
}

int main(void) {
    for (int i = 0; i < 20; i++)
        spawn(i % 2);
    return 0;
}
