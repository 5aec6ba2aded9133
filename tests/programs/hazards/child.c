// Prints its last argument and its environment.
#include <stdio.h>

static void show(const char *text) {
    puts(text);
}

static void work(void) {}

int main(int argc, char **argv, char **environment) {
    work();
    show(argv[argc - 1]);
    for (; *environment; environment++)
        puts(*environment);
    return 0;
}
