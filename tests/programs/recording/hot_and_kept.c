// Tiny functions that are called very often, around kept ones whose calls are known exactly.
// Usage: hot_and_kept SCENE ROUNDS
#define _GNU_SOURCE
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef __clang__
#define TRACED __attribute__((noinline))
#else
#define TRACED __attribute__((noipa))
#endif
#define UNTRACED __attribute__((no_instrument_function))

enum { THREADS = 8, TINY_CALLS = 1000, DEPTH = 20 };

static _Thread_local volatile unsigned long sink;
static long rounds;

TRACED void kept_leaf(void) {
    sink++;
}

TRACED void tiny_leaf(void) {
    sink++;
}

TRACED void tiny_rare(void) {
    sink++;
}

TRACED void tiny_middle(int i) {
    if (i == 0)
        kept_leaf();
    tiny_leaf();
    sink++;
}

TRACED void kept_round(void) {
    for (int i = 0; i < TINY_CALLS; i++)
        tiny_middle(i);
    sink++;
}

UNTRACED static void play_rounds(long count) {
    while (count--)
        kept_round();
}

// Its outermost call is open for the whole run, and so when it is skipped.
TRACED void tiny_recursion(int depth, bool is_outermost) {
    for (long i = 0; is_outermost && i < rounds; i++) {
        for (int j = 0; j < TINY_CALLS / DEPTH; j++)
            tiny_recursion(DEPTH, false);
        kept_round();
    }
    if (depth)
        tiny_recursion(depth - 1, false);
    sink++;
}

static ucontext_t scheduler, coroutine;

TRACED void tiny_pause(bool is_due) {
    if (is_due)
        swapcontext(&coroutine, &scheduler);
    sink++;
}

// It is always suspended inside tiny_pause.
TRACED void kept_coroutine(void) {
    for (long i = 0; i < rounds; i++) {
        for (int j = 1; j <= TINY_CALLS; j++)
            tiny_pause(j == TINY_CALLS);
        kept_leaf();
    }
    sink++;
}

UNTRACED static void play_coroutine(void) {
    static char stack[1 << 18];
    getcontext(&coroutine);
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    coroutine.uc_link = &scheduler;
    makecontext(&coroutine, kept_coroutine, 0);
    for (long i = 0; i <= rounds; i++) {
        swapcontext(&scheduler, &coroutine);
        if (i < rounds)
            kept_round();
    }
}

static _Atomic long signals_handled;
static _Atomic int threads_done;
static _Atomic bool storm_is_over;

TRACED void kept_handler(int number) {
    for (int i = 1; i <= 10; i++)
        tiny_middle(i);
    signals_handled += number == SIGUSR1;
}

TRACED void *kept_thread(void *argument) {
    play_rounds(rounds);
    threads_done++;
    while (!storm_is_over)
        usleep(1000);
    return argument;
}

// Prints how many signals were handled.
UNTRACED static void play_threads(bool has_storm) {
    pthread_t threads[THREADS];
    signal(SIGUSR1, kept_handler);
    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, kept_thread, NULL);
    for (int i = 0; threads_done < THREADS; i++) {
        if (has_storm)
            pthread_kill(threads[i % THREADS], SIGUSR1);
        if (i % THREADS == 0)
            usleep(has_storm ? 20 : 1000);
    }
    storm_is_over = true;
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%ld\n", (long)signals_handled);
}

UNTRACED static long cpu_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

UNTRACED static void spin(long ns) {
    for (long end = cpu_ns() + ns; cpu_ns() < end;)
        sink++;
}

// Called often, but long enough that its hooks cost a fraction of a percent.
TRACED void affordable(void) {
    spin(40000);
}

UNTRACED static void play_mixed(long count, int tiny_calls) {
    while (count--) {
        affordable();
        for (int i = 0; i < tiny_calls; i++)
            tiny_leaf();
    }
}

UNTRACED static void *sleep_on(void *argument) {
    for (;; usleep(1000))
        tiny_rare();
    return argument;
}

UNTRACED static void play(const char *scene) {
    if (strcmp(scene, "plain") == 0) {
        play_rounds(rounds);
    } else if (strcmp(scene, "recursion") == 0) {
        tiny_recursion(0, true);
    } else if (strcmp(scene, "coroutine") == 0) {
        play_coroutine();
    } else if (strcmp(scene, "threads") == 0 || strcmp(scene, "storm") == 0) {
        play_threads(*scene == 's');
    } else if (strcmp(scene, "mixed") == 0) {
        play_mixed(rounds, TINY_CALLS);
    } else if (strcmp(scene, "bursts") == 0) {
        // Over the budget for a moment, again and again, but well within it on the whole.
        for (long i = 0; i < rounds; i++) {
            play_mixed(5000, 0);
            play_mixed(35, TINY_CALLS);
        }
    } else if (strcmp(scene, "sleepers") == 0) {
        for (int i = 0; i < 4 * THREADS; i++)
            pthread_create(&(pthread_t){0}, NULL, sleep_on, NULL);
        play_mixed(rounds, TINY_CALLS / 10);
    } else if (strcmp(scene, "children") == 0) {
        // None lives to fill a block.
        for (long i = 0; i < rounds; i++) {
            if (fork() == 0) {
                play_rounds(10);
                exit(0);
            }
            wait(NULL);
        }
    } else if (strcmp(scene, "on_demand") == 0) {
        printf("%d\n", getpid());
        while (fflush(stdout), getchar() == '\n') {
            play_rounds(rounds);
            puts("done");
        }
    } else {
        abort();
    }
}

int main(int argc, char **argv) {
    rounds = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    for (int i = 0; i < 500; i++)
        tiny_rare();
    play(argv[1]);
    return 0;
}
