// Children by posix_spawn, system and popen, an exec that fails, and one that succeeds.
// native: it runs itself
// path: main 5
// path: main;child 4
// path: main;child;step 400000
// path: main;step 1
#include <spawn.h>

#include "case.h"

static void child(void) {
    REPEAT(MANY)
        step();
}

int main(int argc, char **argv) {
    if (argc > 1) {
        child();
        return 0;
    }
    pid_t pid;
    char *command[] = {argv[0], "child", NULL};
    CHECK(posix_spawn(&pid, argv[0], NULL, NULL, command, environ) == 0);
    CHECK(system("cd / && \"$OLDPWD\"/program child") == 0);
    CHECK(pclose(popen("./program child", "r")) == 0);
    wait_for_success(pid);
    execv("/nonexistent", command);
    step();
    return execv(argv[0], command);
}
