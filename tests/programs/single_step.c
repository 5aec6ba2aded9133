// Runs a child to each instruction of a call in turn, hooks included, and sends it a signal there.
//
//     single_step return|flush|restart|jump|blind_jump [paused]
//
// Prints how often the child made each call.
#include <fprof.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>

#include "cases/case.h"

// A hook that takes the slow path may never reach the end when it is stepped.
enum { MAX_STEPS = 600, RING_CALLS = 33000 };

static volatile struct {
    long rounds, bodies, steps;
    bool has_returned, is_last;
} * shared;

static sigjmp_buf landing;
static bool flushes, restarts, jumps, is_paused;

static void handler(int signal) {
    if (restarts) {
        fprof_stop();
        fprof_start();
    }
    REPEAT(flushes ? RING_CALLS : 1) {
        step();
        shared->steps++;
    }
    if (restarts && is_paused)
        fprof_stop();
    if (jumps)
        siglongjmp(landing, signal);
}

// With no hook of its own, it leaves the runtime just as the signal found it.
UNTRACED static void blind_handler(int signal) {
    siglongjmp(landing, signal);
}

static NOINLINE void target(void) {
    shared->bodies++;
}

// Shows whether the runtime still knows where the thread is.
static void probe(void) {}

static NOINLINE void host(pid_t self) {
    if (!sigsetjmp(landing, 1)) {
        kill(self, SIGSTOP);
        target();
        shared->has_returned = true;
    }
    if (is_paused)
        fprof_start();
    probe();
    if (is_paused)
        fprof_stop();
}

UNTRACED static void be_stepped(void) {
    CHECK(ptrace(PTRACE_TRACEME, 0, NULL, NULL) == 0);
    target(); // a first call takes the slow path
    if (is_paused)
        fprof_stop();
    while (!shared->is_last)
        host(getpid());
    exit(0);
}

UNTRACED static int wait_for_stop(pid_t child) {
    int status;
    CHECK(waitpid(child, &status, 0) == child && WIFSTOPPED(status));
    return WSTOPSIG(status);
}

UNTRACED static void interrupt_after(pid_t child, long steps) {
    while (wait_for_stop(child) != SIGSTOP) // the last signal found the child in the slow path
        CHECK(ptrace(PTRACE_CONT, child, NULL, SIGUSR1) == 0);
    shared->has_returned = false;
    REPEAT(steps) {
        CHECK(ptrace(PTRACE_SINGLESTEP, child, NULL, NULL) == 0);
        CHECK(wait_for_stop(child) == SIGTRAP);
        if (shared->has_returned)
            break;
    }
    shared->is_last = shared->has_returned || steps == MAX_STEPS;
    CHECK(ptrace(shared->is_last ? PTRACE_DETACH : PTRACE_CONT, child, NULL, SIGUSR1) == 0);
}

UNTRACED int main(int argc, char **argv) {
    flushes = strcmp(argv[1], "flush") == 0;
    restarts = strcmp(argv[1], "restart") == 0;
    jumps = strcmp(argv[1], "jump") == 0;
    is_paused = argc > 2;
    signal(SIGUSR1, strcmp(argv[1], "blind_jump") == 0 ? blind_handler : handler);
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = fork();
    if (child == 0)
        be_stepped();
    while (!shared->is_last)
        interrupt_after(child, shared->rounds++);
    wait_for_success(child);
    printf("%ld %ld %ld\n", shared->rounds, shared->bodies, shared->steps);
    return 0;
}
