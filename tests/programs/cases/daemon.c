// A daemon leaves its parent, session, directory and descriptors. The first process waits for it.
// path: main 1
// path: main;detach 1
// path: main;serve 1
// path: main;serve;step 100000
#include <fcntl.h>

#include "case.h"

static void detach(int kept) {
    CHECK(daemon(0, 0) == 0);
    if (fork())
        exit(0);
    dup2(kept, 3);
    closefrom(4);
}

static void serve(void) {
    REPEAT(MANY)
        step();
}

int main(void) {
    int alive[2];
    CHECK(pipe(alive) == 0);
    if (fork() == 0) {
        detach(alive[1]);
        serve();
        return 0;
    }
    close(alive[1]);
    return (int)read(alive[0], &(char){0}, 1);
}
