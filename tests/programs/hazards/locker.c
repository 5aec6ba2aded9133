// locker ALLOWANCE_KB: locks its memory under that allowance, goes on to use a thread, and prints
// how much is locked, and how much a new mapping of 64 KB adds.
#define _GNU_SOURCE
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>

static long status_kb(const char *field) {
    char text[4096] = "";
    FILE *file = fopen("/proc/self/status", "r");
    fread(text, 1, sizeof text - 1, file);
    fclose(file);
    return strtol(strstr(text, field) + strlen(field), NULL, 10);
}

static void leaf(void) {}

static void *work(void *unused) {
    for (int i = 0; i < 200000; i++)
        leaf();
    return unused;
}

int main(int argc, char **argv) {
    static _Alignas(4096) char stack[1 << 17];
    rlim_t allowance = (rlim_t)strtol(argv[argc - 1], NULL, 10) << 10;
    work(NULL);
    if (setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){allowance, allowance}))
        return 8;
    if (mlockall(MCL_CURRENT | MCL_FUTURE))
        return 9;
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, sizeof stack);
    if (pthread_create(&thread, &attributes, work, NULL) || pthread_join(thread, NULL))
        return 10;
    long before = status_kb("VmLck:");
    if (mmap(NULL, 1 << 16, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == MAP_FAILED)
        return 11;
    printf("%ld %ld\n", before, status_kb("VmLck:") - before);
}
