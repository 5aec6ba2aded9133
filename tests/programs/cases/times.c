// Blocked time counts, and recursion counts once. The program measures each time from inside the
// call and from outside, so the truth lies between them however busy the machine is.
// path: main 1
// path: main;parent 1
// path: main;parent;child 4
// path: main;sleeper 1
// path: main;descend 1
// path: main;descend;descend 1
// path: main;descend;descend;descend 1
#include <time.h>

#include "case.h"

static long in_parent, in_child, in_sleeper, in_descend;

UNTRACED static long now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1000000000L + time.tv_nsec;
}

UNTRACED static long spin(long ms) {
    long start = now();
    while (now() - start < ms * 1000000) {
    }
    return now() - start;
}

static void child(void) {
    in_child += spin(5);
}

static void parent(void) {
    in_parent += spin(30);
    REPEAT(4)
        child();
}

static void sleeper(void) {
    long start = now();
    nanosleep(&(struct timespec){0, 40000000}, NULL);
    in_sleeper = now() - start;
}

static void descend(int depth) {
    in_descend += spin(10);
    if (depth)
        descend(depth - 1);
}

int main(void) {
    long start = now();
    parent();
    sleeper();
    descend(2);
    long rest = now() - start - in_parent - in_child - in_sleeper - in_descend;
    printf("self_ns parent %ld %ld\n", in_parent, in_parent + rest);
    printf("self_ns child %ld %ld\n", in_child, in_child + rest);
    printf("self_ns sleeper %ld %ld\n", in_sleeper, in_sleeper + rest);
    printf("self_ns descend %ld %ld\n", in_descend, in_descend + rest);
    printf("total_ns parent %ld %ld\n", in_parent + in_child, in_parent + in_child + rest);
    printf("total_ns descend %ld %ld\n", in_descend, in_descend + rest);
    return 0;
}
