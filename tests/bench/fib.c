// Nothing but calls: the worst case for a tracer. fib [N [THREADS]] makes 2 F(N + 1) - 1 of them
// in each thread, which is 11,405,773 at 33.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_THREADS = 64 };

__attribute__((noinline)) static long fib(long n) {
    return n < 2 ? n : fib(n - 1) + fib(n - 2);
}

static void *run(void *n) {
    printf("%ld\n", fib(*(long *)n));
    return NULL;
}

int main(int argc, char **argv) {
    long n = argc > 1 ? strtol(argv[1], NULL, 10) : 33;
    long others = argc > 2 ? strtol(argv[2], NULL, 10) - 1 : 0;
    pthread_t threads[MAX_THREADS];
    if (others > MAX_THREADS)
        return 2;
    for (long i = 0; i < others; i++)
        pthread_create(&threads[i], NULL, run, &n);
    run(&n);
    for (long i = 0; i < others; i++)
        pthread_join(threads[i], NULL);
    return 0;
}
