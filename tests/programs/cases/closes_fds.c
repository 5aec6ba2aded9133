// Daemon habits: close every descriptor, change directory, and reuse the numbers, high ones too.
// path: main 1
// path: main;step 300000
#include <sys/mman.h>

#include "case.h"

enum { LAST_FD = 1010 };

int main(void) {
    REPEAT(MANY)
        step();
    closefrom(3);
    CHECK(chdir("/") == 0);
    int own = memfd_create("own", 0);
    REPEAT(MANY)
        step();
    for (int fd = own + 1; fd <= LAST_FD; fd++)
        CHECK(dup2(own, fd) == fd);
    REPEAT(MANY)
        step();
    for (int fd = own; fd <= LAST_FD; fd++)
        CHECK(lseek(fd, 0, SEEK_END) == 0);
    return 0;
}
