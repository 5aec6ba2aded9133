// A thread with the smallest stack, nearly used up, makes the process's first call and flushes.
// flags: -Wl,-z,now
// path: worker 1
// path: worker;step 100000
#include <alloca.h>
#include <limits.h>
#include <pthread.h>

#include "case.h"

enum { SPARE_BYTES = 1024 };

static NOINLINE void worker(void) {
    REPEAT(MANY)
        step();
}

UNTRACED static void *use_up_stack(void *argument) {
    pthread_attr_t attributes;
    void *bottom;
    size_t size;
    pthread_getattr_np(pthread_self(), &attributes);
    pthread_attr_getstack(&attributes, &bottom, &size);
    volatile char *used = alloca((char *)&attributes - (char *)bottom - SPARE_BYTES);
    *used = 1;
    worker();
    return *used ? argument : NULL;
}

UNTRACED int main(void) {
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    CHECK(pthread_attr_setstacksize(&attributes, PTHREAD_STACK_MIN) == 0);
    CHECK(pthread_create(&thread, &attributes, use_up_stack, NULL) == 0);
    return pthread_join(thread, NULL);
}
