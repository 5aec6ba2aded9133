// A forked child goes on under the frames that it inherits, which are not counted again.
// exec and _exit run no destructors, and lose nothing.
// native: it runs itself
// path: main 2
// path: main;step 5
// path: main;spawn 3
// path: main;spawn;step 30
// path: main;second_image 1
// path: main;second_image;step 2
#include "case.h"

static void second_image(void) {
    REPEAT(2)
        step();
}

static void spawn(char *program) {
    pid_t child = fork();
    if (child == 0) {
        REPEAT(10)
            step();
        if (program)
            execl(program, program, "again", (char *)NULL);
        _exit(0);
    }
    wait_for_success(child);
}

int main(int argc, char **argv) {
    if (argc > 1) {
        second_image();
        return 0;
    }
    REPEAT(5)
        step();
    spawn(NULL);
    spawn(NULL);
    spawn(argv[0]);
    return 0;
}
