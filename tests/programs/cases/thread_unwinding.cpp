// pthread_exit unwinds C++ frames, whose destructors run under the functions that own them.
// path: main 1
// path: worker 1
// path: worker;guarded 1
// path: worker;guarded;quit 1
// path: worker;guarded;Guard::~Guard 1
// path: worker;Guard::~Guard 1
#include <pthread.h>

#include "case.h"

struct Guard {
    NOINLINE ~Guard() {
        puts("unwound");
    }
};

static NOINLINE void quit() {
    pthread_exit(nullptr);
}

static NOINLINE void guarded() {
    const Guard guard;
    quit();
}

static void *worker(void *argument) {
    const Guard guard;
    guarded();
    return argument;
}

int main() {
    pthread_t thread;
    pthread_create(&thread, nullptr, worker, nullptr);
    return pthread_join(thread, nullptr);
}
