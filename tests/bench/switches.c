// Two threads on one core pass a byte back and forth, and work a little in between.
// switches COUNT STEPS: switches that often, with that many steps of work before each.
// switches COUNT: prints the steps that make 100,000 switches a second.
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum { WANTED_TURN_NS = 10000, TRIAL_STEPS = 5000 };

static int pipes[2][2];
static long rallies, steps;

static void play(int from, int to) {
    char ball;
    for (long i = 0; i < rallies && read(from, &ball, 1) == 1; i++) {
        for (volatile long step = 0; step < steps; step++) {
        }
        if (write(to, &ball, 1) != 1)
            exit(1);
    }
}

static void *partner(void *unused) {
    play(pipes[1][0], pipes[0][1]);
    return unused;
}

// Returns the nanoseconds that a turn took.
static double match(void) {
    struct timespec start, end;
    pthread_t thread;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &start);
    pthread_create(&thread, NULL, partner, NULL);
    play(pipes[0][0], pipes[1][1]);
    pthread_join(thread, NULL);
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &end);
    return ((double)(end.tv_sec - start.tv_sec) * 1e9 + (double)(end.tv_nsec - start.tv_nsec)) /
           (double)(2 * rallies);
}

int main(int argc, char **argv) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    if (argc < 2 || sched_setaffinity(0, sizeof one, &one) || pipe(pipes[0]) || pipe(pipes[1]) ||
        write(pipes[0][1], "", 1) != 1)
        return 1;
    rallies = strtol(argv[1], NULL, 10) / 2;
    steps = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
    double turn_ns = match();
    if (argc == 2) {
        steps = TRIAL_STEPS;
        double step_ns = (match() - turn_ns) / TRIAL_STEPS;
        printf("%.0f\n", turn_ns < WANTED_TURN_NS ? (WANTED_TURN_NS - turn_ns) / step_ns : 0);
    }
}
