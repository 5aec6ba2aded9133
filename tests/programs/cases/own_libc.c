// The program has its own instrumented string functions and system calls, and counts their users.
// flags: -fno-builtin -rdynamic
// path: main 1
// path: main;memcpy 100000
// path: main;write 1
#include <stddef.h>
#include <sys/syscall.h>

long syscall(long number, ...);

static volatile int uses;

void *memcpy(void *target, const void *source, size_t size) {
    uses++;
    while (size--)
        ((volatile char *)target)[size] = ((const char *)source)[size];
    return target;
}

long write(int fd, const void *bytes, size_t size) {
    uses++;
    return syscall(SYS_write, fd, bytes, size);
}

#define NEVER_CALLED(name)                \
    void own_##name(void) __asm__(#name); \
    void own_##name(void) {               \
        __builtin_trap();                 \
    }

NEVER_CALLED(memset)
NEVER_CALLED(memmove)
NEVER_CALLED(memcmp)
NEVER_CALLED(strlen)
NEVER_CALLED(strcmp)
NEVER_CALLED(getenv)
NEVER_CALLED(getpid)
NEVER_CALLED(open)
NEVER_CALLED(close)
NEVER_CALLED(mmap)
NEVER_CALLED(clock_gettime)
NEVER_CALLED(pthread_mutex_lock)

int main(void) {
    char copy[6];
    for (int i = 0; i < 100000; i++)
        memcpy(copy, "hello\n", sizeof copy);
    write(1, copy, sizeof copy);
    return uses != 100001;
}
