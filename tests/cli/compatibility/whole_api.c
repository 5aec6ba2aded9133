// Uses all of fprof.h as of version 1.0, and all that a dump of format 1 can hold. Every later
// version must build and run this file as it is.
#include <fprof.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#if FPROF_MAX_NAME < 255 || FPROF_MAX_TEXT < 1023 || FPROF_MAX_ARGS < 32
#error "a limit has shrunk"
#endif

static ucontext_t outside, inside;

static void leaf(void) {
    usleep(100);
}

static void spans(void) {
    struct fprof_arg args[] = {fprof_integer("id", -7), fprof_real("ratio", 0.25),
                               fprof_text("path", "/a \"b\"")};
    enum fprof_type types[] = {FPROF_INTEGER, FPROF_REAL, FPROF_TEXT};
    if (args[0].type != types[0] || args[1].type != types[1] || args[2].type != types[2] ||
        args[0].value.integer != -7 || args[1].value.real != 0.25 || !args[2].value.text ||
        !args[0].key)
        abort();
    FPROF_SCOPE("outer");
    FPROF_SCOPE_WITH("io", "inner", args, 3);
    fprof_begin("plain");
    fprof_flush();
    leaf();
    fprof_end();
    fprof_begin_with("net", "request", args, 3);
    fprof_end();
}

static void marks(void) {
    struct fprof_arg series[] = {fprof_integer("used", 3), fprof_real("free", 1.5)};
    fprof_instant("thread", FPROF_THREAD);
    fprof_instant("process", FPROF_PROCESS);
    fprof_instant_with("life", "global", FPROF_GLOBAL, series, 1);
    fprof_counter("queue", "length", 2);
    fprof_counter_with("memory", "heap", series, 2);
    fprof_flow_start("flow", 1);
    fprof_flow_step("flow", 1);
    fprof_flow_end("flow", 1);
    fprof_flow_start_with("net", "flow", 2);
    fprof_flow_step_with("net", "flow", 2);
    fprof_flow_end_with("net", "flow", 2);
    fprof_async_begin("job", 3);
    fprof_async_instant("job", 3);
    fprof_async_end("job", 3);
    fprof_async_begin_with("net", "job", 4);
    fprof_async_instant_with("net", "job", 4);
    fprof_async_end_with("net", "job", 4);
    fprof_end(); // misuse
}

static void pauses(void) {
    fprof_stop();
    if (fprof_is_active())
        abort();
    leaf();
    fprof_start();
    leaf();
}

static void *worker(void *result) {
    fprof_set_thread_name("worker");
    fprof_set_track(1000, 1001);
    fprof_set_thread_name("lane");
    leaf();
    return result;
}

static void coroutine(void) {
    swapcontext(&inside, &outside);
    leaf();
}

static void switches(void) {
    static char stack[65536];
    getcontext(&inside);
    inside.uc_stack.ss_sp = stack;
    inside.uc_stack.ss_size = sizeof stack;
    inside.uc_link = &outside;
    makecontext(&inside, coroutine, 0);
    swapcontext(&outside, &inside);
    swapcontext(&outside, &inside);
}

__attribute__((noinline)) static void jump_unseen(void **buffer) {
    __builtin_longjmp(buffer, 1);
}

__attribute__((noinline)) static void is_repaired(void) {
    void *buffer[5];
    if (!__builtin_setjmp(buffer))
        jump_unseen(buffer);
}

static void child(void) {
    leaf();
    if (fprof_open("opened.fprof"))
        leaf();
    fprof_close();
    FPROF_DUMP("scoped.fprof");
    leaf();
}

int main(void) {
    fprof_set_process_name("whole api");
    fprof_set_metadata("release", "1.0");
    spans();
    marks();
    pauses();
    switches();
    is_repaired();
    pthread_t thread;
    pthread_create(&thread, NULL, worker, NULL);
    pthread_join(thread, NULL);
    if (fork() == 0) {
        child();
        _exit(0);
    }
    wait(NULL);
    return 0;
}
