// Its recordings seed the fuzzer: each scene is small, and holds some of what a dump can.
#include <pthread.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include "fprof.h"

static void leaf(void) {}

static void descend(int depth, void (*bottom)(void)) {
    leaf();
    if (depth)
        descend(depth - 1, bottom);
    else
        bottom();
}

static void begin_outer(void) {
    fprof_begin("outer");
}

static void spans(void) {
    struct fprof_arg args[] = {fprof_integer("id", 7), fprof_real("x", 0.5), fprof_text("k", "v")};
    descend(1, begin_outer);
    fprof_begin_with("io", "read", args, 3);
    descend(2, fprof_flush);
    descend(1, fprof_end);
    fprof_end();
    fprof_end();
    fprof_begin("leaked");
}

static void marks(void) {
    fprof_set_metadata("key", "value");
    fprof_instant("now", FPROF_PROCESS);
    fprof_counter("queue", "length", 3);
    fprof_flow_start("job", 1);
    fprof_async_begin("wait", 2);
    fprof_set_track(7, 8);
    fprof_set_thread_name("track");
    descend(1, leaf);
    fprof_flow_step("job", 1);
    fprof_async_instant("wait", 2);
    fprof_flow_end("job", 1);
    fprof_async_end("wait", 2);
}

static ucontext_t home, away;

static void yield(void) {
    swapcontext(&away, &home);
}

static void task(void) {
    fprof_begin("task");
    descend(1, yield);
    descend(1, yield);
    fprof_end();
}

static void coroutines(void) {
    static char stack[1 << 16];
    getcontext(&away);
    away.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    away.uc_link = &home;
    makecontext(&away, task, 0);
    for (int turn = 0; turn < 3; turn++) {
        swapcontext(&home, &away);
        fprof_flush();
    }
}

static void pauses(void) {
    fprof_begin("around");
    descend(2, fprof_stop);
    descend(3, fprof_start);
    fprof_end();
}

static jmp_buf target;

static void jump(void) {
    longjmp(target, 1);
}

static void *worker(void *unused) {
    if (!setjmp(target))
        descend(2, jump);
    return unused;
}

static void family(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, worker, NULL);
    pthread_join(thread, NULL);
    if (fork() == 0) {
        descend(1, leaf);
        _exit(3);
    }
    wait(NULL);
}

int main(int argc, char **argv) {
    static const struct {
        const char *name;
        void (*play)(void);
    } scenes[] = {{"spans", spans},
                  {"marks", marks},
                  {"coroutines", coroutines},
                  {"pauses", pauses},
                  {"family", family}};
    for (size_t i = 0; i < sizeof scenes / sizeof *scenes; i++)
        if (argc > 1 && strcmp(argv[1], scenes[i].name) == 0)
            scenes[i].play();
}
