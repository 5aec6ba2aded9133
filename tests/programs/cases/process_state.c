// The first call, a flush and a new thread leave alone all that the program can see of itself.
// native: the emulator has threads of its own
// path: step 100001
// path: worker 1
// path: worker;step 100000
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>

#include "case.h"

UNTRACED static void print_signals(void) {
    sigset_t blocked, pending;
    stack_t stack;
    sigprocmask(SIG_BLOCK, NULL, &blocked);
    sigpending(&pending);
    sigaltstack(NULL, &stack);
    printf("alternate stack %d\n", stack.ss_flags);
    for (int signal = 1; signal < NSIG; signal++) {
        struct sigaction action = {0};
        sigaction(signal, NULL, &action);
        printf("signal %d: %d %d %p\n", signal, sigismember(&blocked, signal),
               sigismember(&pending, signal), (void *)action.sa_handler);
    }
}

UNTRACED static void print_threads(void) {
    DIR *tasks = opendir("/proc/self/task");
    CHECK(tasks);
    while (readdir(tasks))
        puts("task");
    closedir(tasks);
}

UNTRACED static void print_descriptors(void) {
    int high = 0;
    for (int fd = 0; fd < 2048; fd++) {
        int flags = fcntl(fd, F_GETFD);
        if (fd >= 256 && flags == FD_CLOEXEC)
            high++;
        else if (flags >= 0)
            printf("descriptor %d\n", fd);
    }
    CHECK(high <= 1);
}

static void *worker(void *argument) {
    CHECK(errno == 0);
    for (int i = 0; i < MANY; i++) {
        errno = i;
        step();
        CHECK(errno == i);
    }
    return argument;
}

UNTRACED int main(void) {
    CHECK(errno == 0 && !dlerror());
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGXFSZ);
    sigaddset(&set, SIGPIPE);
    sigprocmask(SIG_BLOCK, &set, NULL);
    raise(SIGXFSZ);
    raise(SIGPIPE);
    signal(SIGHUP, SIG_IGN);

    errno = EDOM;
    step();
    REPEAT(MANY)
        step();
    CHECK(errno == EDOM);
    struct mallinfo2 heap = mallinfo2();
    printf("heap %zu %zu\n", heap.arena, heap.hblkhd);
    print_threads();

    pthread_t thread;
    pthread_create(&thread, NULL, worker, NULL);
    pthread_join(thread, NULL);
    print_signals();
    print_descriptors();
    CHECK(wait(NULL) < 0 && errno == ECHILD);
    return 0;
}
