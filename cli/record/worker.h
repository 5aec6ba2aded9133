// A thread of `record`, with a stack that does not depend on the program's limit.
#pragma once

#include <pthread.h>

// libdw needs a few hundred kilobytes. The usual 8 MB could exceed a limit on memory.
enum { WORKER_STACK_BYTES = 2 << 20 };

// Returns 0 or an errno.
static inline int worker_start(pthread_t *thread, void *(*work)(void *), void *context) {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, WORKER_STACK_BYTES);
    int error = pthread_create(thread, &attributes, work, context);
    pthread_attr_destroy(&attributes);
    return error;
}
