// What the cases share. tests/support/case.py explains their comments.
#pragma once

#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#define UNTRACED __attribute__((no_instrument_function))
#define NOINLINE __attribute__((noinline))

// More calls than one ring holds.
#define MANY 100000

#define REPEAT(count) for (int repeated = 0; repeated < (count); repeated++)

#define CHECK(condition)                                                     \
    do {                                                                     \
        if (!(condition)) {                                                  \
            fprintf(stderr, "line %d: %s is false\n", __LINE__, #condition); \
            _exit(99);                                                       \
        }                                                                    \
    } while (0)

static inline void step(void) {
    __asm__ volatile("");
}

UNTRACED static inline void wait_for_success(pid_t child) {
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}
