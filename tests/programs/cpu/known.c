// Spends its time in known ways, and prints what the kernel's clocks say of each:
// NAME CPU_NS WALL_NS. Usage: known SCENE...
#define _GNU_SOURCE
#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define TRACED __attribute__((noinline))
#define UNTRACED __attribute__((noinline, no_instrument_function))
#define INLINED static inline __attribute__((always_inline, no_instrument_function))

enum { WORK_NS = 200000000 };

static volatile double sink;

INLINED long long now(clockid_t clock) {
    struct timespec time;
    clock_gettime(clock, &time);
    return time.tv_sec * 1000000000LL + time.tv_nsec;
}

// Repeats the statement until the thread has used that much CPU time.
#define WORK(name, ns, ...)                                                              \
    do {                                                                                 \
        long long wall = now(CLOCK_MONOTONIC), cpu = now(CLOCK_THREAD_CPUTIME_ID), used; \
        while ((used = now(CLOCK_THREAD_CPUTIME_ID) - cpu) < (ns)) {                     \
            __VA_ARGS__;                                                                 \
        }                                                                                \
        printf("%s %lld %lld\n", name, used, now(CLOCK_MONOTONIC) - wall);               \
    } while (0)

INLINED void count_to(int count) {
    for (volatile int i = 0; i < count; i++) {
    }
}

// Nearly all of it is one loop in libm.
INLINED void bessel(int order) {
    sink = jn(order, 2.0 * order + sink);
}

static TRACED void own_work(void) {
    WORK("own_work", WORK_NS, count_to(100000));
}

static TRACED void in_libm(void) {
    WORK("in_libm", WORK_NS, bessel(50000));
}

static TRACED void in_kernel(void) {
    static char buffer[4 << 20];
    int zero = open("/dev/zero", O_RDONLY);
    WORK("in_kernel", WORK_NS, sink = (double)read(zero, buffer, sizeof buffer) * 0);
    close(zero);
}

static TRACED void sleeps(void) {
    long long wall = now(CLOCK_MONOTONIC);
    for (int i = 0; i < 3; i++)
        usleep(70000);
    printf("sleeps 0 %lld\n", now(CLOCK_MONOTONIC) - wall);
}

static UNTRACED void without_hooks(void) {
    WORK("without_hooks", WORK_NS, count_to(100000));
}

static TRACED void mixed(void) {
    WORK("mixed", WORK_NS / 2, count_to(100000));
    without_hooks();
}

// Each call is far shorter than the time between two samples.
static TRACED void brief_own(void) {
    count_to(3000);
}

static TRACED void brief_libm(void) {
    bessel(2000);
}

static TRACED void brief_calls(void) {
    WORK("brief_calls", 2LL * WORK_NS, for (int i = 0; i < 50; i++) brief_own(), brief_libm());
}

static pthread_barrier_t start_line;

static TRACED void *first_rival(void *unused) {
    pthread_barrier_wait(&start_line);
    WORK("first_rival", WORK_NS, count_to(100000));
    return unused;
}

static TRACED void *second_rival(void *unused) {
    pthread_barrier_wait(&start_line);
    WORK("second_rival", WORK_NS, count_to(100000));
    return unused;
}

static UNTRACED void pin_to_one_core(void) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
}

static TRACED void rivals(void) {
    pthread_t first, second;
    pin_to_one_core();
    pthread_barrier_init(&start_line, NULL, 2);
    pthread_create(&first, NULL, first_rival, NULL);
    pthread_create(&second, NULL, second_rival, NULL);
    pthread_join(first, NULL);
    pthread_join(second, NULL);
}

static UNTRACED void *untraced_worker(void *unused) {
    pthread_setname_np(pthread_self(), "helper");
    without_hooks();
    return unused;
}

static TRACED void untraced_thread(void) {
    pthread_t worker;
    pthread_create(&worker, NULL, untraced_worker, NULL);
    pthread_join(worker, NULL);
}

static TRACED void tiny(void) {
    __asm__ volatile("");
}

static TRACED void tiny_calls(void) {
    WORK("tiny_calls", WORK_NS, for (int i = 0; i < 10000; i++) tiny());
}

enum { RALLIES = 100000 };

static int pipes[2][2];

static TRACED void *pong(void *unused) {
    for (char ball; read(pipes[0][0], &ball, 1) == 1 && write(pipes[1][1], &ball, 1) == 1;) {
    }
    return unused;
}

static TRACED void ping(void) {
    pthread_t partner;
    pin_to_one_core();
    if (pipe(pipes[0]) || pipe(pipes[1]) || pthread_create(&partner, NULL, pong, NULL))
        return;
    char ball = 0;
    for (int i = 0; i < RALLIES && write(pipes[0][1], &ball, 1) == 1; i++)
        sink = (double)read(pipes[1][0], &ball, 1) * 0;
    close(pipes[0][1]);
    pthread_join(partner, NULL);
}

// Says that it has come this far, and waits for a line.
static TRACED void await_line(void) {
    puts("waiting");
    fflush(stdout);
    getchar();
}

static TRACED void toggle(void) {
    raise(SIGUSR2);
}

int main(int argc, char **argv) {
#define SCENE(name) \
    { #name, name }
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {SCENE(own_work), SCENE(in_libm),     SCENE(in_kernel),       SCENE(sleeps),
                  SCENE(mixed),    SCENE(brief_calls), SCENE(rivals),          SCENE(tiny_calls),
                  SCENE(ping),     SCENE(await_line),  SCENE(untraced_thread), SCENE(toggle)};
    for (int word = 1; word < argc; word++)
        for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
            if (strcmp(argv[word], scenes[i].name) == 0)
                scenes[i].play();
}
