// Does the steps that its arguments name, in order, as errand.c does. These steps try the files
// beside a dump: lodger fork work=5 parent reap drop=65534 exec
#define _GNU_SOURCE
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "fprof.h"

#define UNTRACED __attribute__((no_instrument_function))
#define MUST(condition) ((condition) ? (void)0 : (perror(#condition), _exit(99)))

static volatile unsigned sink;
static int pipe_ends[2];

static void leaf(void) {
    sink++;
}

static void heads(void) {
    sink++;
}

static void tails(void) {
    sink--;
}

static void work(long calls) {
    while (calls--)
        leaf();
}

static void early(void) {}

// Calls in an order that does not compress: at least one bit for each.
static void churn(long calls) {
    static unsigned long state = 1;
    while (calls--) {
        state = state * 6364136223846793005UL + 1442695040888963407UL;
        (state >> 63 ? heads : tails)();
    }
}

// After each round, the file `round` has its number.
UNTRACED static void count_rounds(void) {
    int fd = open("round", O_RDWR);
    volatile long *done = mmap(NULL, sizeof *done, PROT_WRITE, MAP_SHARED, fd, 0);
    MUST(done != MAP_FAILED);
    for (long round = 1;; round++) {
        char name[32];
        churn(200);
        snprintf(name, sizeof name, "round %ld.", round);
        fprof_instant(name, FPROF_THREAD);
        *done = round;
    }
}

static void doze(void) {
    MUST(write(pipe_ends[1], "", 1) == 1);
    pause();
}

static void *sleeper(void *argument) {
    churn((long)argument);
    doze();
    return NULL;
}

static void *helper(void *argument) {
    work((long)argument);
    return NULL;
}

UNTRACED static void start_sleeper(long calls) {
    pthread_t thread;
    MUST(!pipe(pipe_ends) && !pthread_create(&thread, NULL, sleeper, (void *)calls));
    MUST(read(pipe_ends[0], &(char){0}, 1) == 1);
}

UNTRACED static void run_thread(long calls) {
    pthread_t thread;
    MUST(!pthread_create(&thread, NULL, helper, (void *)calls) && !pthread_join(thread, NULL));
}

// All of the children are alive at once.
UNTRACED static void gather_crowd(long count) {
    int gate[2];
    MUST(!pipe(gate) && !pipe(pipe_ends));
    while (count--) {
        if (!fork()) {
            close(gate[1]);
            leaf();
            MUST(write(pipe_ends[1], "", 1) == 1 && read(gate[0], &(char){0}, 1) == 0);
            exit(0);
        }
        MUST(read(pipe_ends[0], &(char){0}, 1) == 1);
    }
    close(gate[1]);
    while (wait(NULL) > 0) {
    }
}

// Each child is killed, and so leaves its spool.
UNTRACED static void run_brood(long count) {
    while (count--) {
        if (!fork()) {
            churn(5000);
            raise(SIGKILL);
        }
        wait(NULL);
    }
}

// Counts the steps up from the descriptors that are folders.
UNTRACED static void try_to_climb(void) {
    for (int fd = 0; fd < 2000; fd++) {
        int steps = 0;
        for (int at = fd; steps < 9 && (at = openat(at, "..", O_PATH)) >= 0;)
            steps++;
        if (steps)
            printf("climbed %d\n", steps);
    }
}

#define IS(name) (strcmp(step, name) == 0)

UNTRACED static bool take_step_of_calls(const char *step, long number) {
    if (IS("work"))
        work(number);
    else if (IS("early"))
        early();
    else if (IS("churn"))
        churn(number);
    else if (IS("rounds"))
        count_rounds();
    else if (IS("sleeper"))
        start_sleeper(number);
    else if (IS("thread"))
        run_thread(number);
    else if (IS("crowd"))
        gather_crowd(number);
    else if (IS("brood"))
        run_brood(number);
    else
        return false;
    return true;
}

UNTRACED static void take_step(const char *step, const char *text, long number) {
    if (IS("ready"))
        printf("%d\n", getpid());
    else if (IS("wait"))
        getchar();
    else if (IS("nap"))
        usleep((useconds_t)number * 1000);
    else if (IS("reap"))
        printf("reaped %d\n", wait(NULL) > 0);
    else if (IS("drop"))
        MUST(!setgid((gid_t)number) && !setuid((uid_t)number));
    else if (IS("jail"))
        MUST(!chroot(text) && !chdir("/"));
    else if (IS("climb"))
        try_to_climb();
    else if (IS("close"))
        for (int fd = 3; fd < 2000; fd++)
            close(fd);
    else if (IS("exhaust"))
        while (dup(STDIN_FILENO) >= 0) {
        }
    else if (IS("snapshot"))
        printf("snapshot %d\n", fprof_snapshot(text));
    else if (IS("raise"))
        raise((int)number);
    else if (IS("exec"))
        execl("/bin/true", "true", NULL);
    else
        MUST(take_step_of_calls(step, number));
}

// After `fork`, the child takes the steps up to `parent`, and the parent those from there on.
int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IONBF, 0);
    for (int i = 1; i < argc; i++) {
        char *text = argv[i], *step = strsep(&text, "=");
        if (IS("parent"))
            exit(0);
        if (!IS("fork"))
            take_step(step, text ?: "", text ? strtol(text, NULL, 10) : 0);
        else if (fork())
            while (strcmp(argv[i], "parent") != 0)
                i++;
    }
    return 0;
}
