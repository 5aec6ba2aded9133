// Makes calls for a second, and prints how often the thread was held up for over 100 µs.
#include <stdint.h>
#include <stdio.h>
#include <time.h>

enum { STALL_NS = 100000, NS_PER_SECOND = 1000000000, CALLS_BETWEEN_READINGS = 50 };

static volatile unsigned sink;

__attribute__((noinline)) static void step(void) {
    sink++;
}

static int64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

int main(void) {
    int stalls = 0;
    for (int64_t start = now_ns(), last = start, now; last - start < NS_PER_SECOND; last = now) {
        for (int i = 0; i < CALLS_BETWEEN_READINGS; i++)
            step();
        now = now_ns();
        stalls += now - last > STALL_NS;
    }
    printf("%d\n", stalls);
    return 0;
}
