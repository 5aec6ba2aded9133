// spans N: N spans with a name seen before, and no arguments.
#include <fprof.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--) {
        fprof_begin("request");
        fprof_end();
    }
    return 0;
}
