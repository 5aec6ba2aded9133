#include "cli/record/job.h"

#include <signal.h>
#include <unistd.h>

#include "cli/record/worker.h"
#include "libraw/os/kernel.h"

struct job {
    void (*work)(void *);
    void *context;
};

static bool is_in_child;

static void *do_work(void *context) {
    const struct job *job = context;
    job->work(job->context);
    return NULL;
}

pid_t job_start(void (*work)(void *), void *context) {
    pid_t child = fork();
    if (child > 0)
        return child;
    is_in_child = child == 0;
    if (is_in_child)
        signal(SIGTERM, SIG_DFL);
    struct job job = {work, context};
    pthread_t thread;
    if (kernel_limit(RLIMIT_STACK) < WORKER_STACK_BYTES &&
        worker_start(&thread, do_work, &job) == 0)
        pthread_join(thread, NULL);
    else
        do_work(&job);
    if (is_in_child)
        _exit(0);
    return 0;
}

void job_allow_interruption(bool is_allowed) {
    sigset_t term;
    sigemptyset(&term);
    sigaddset(&term, SIGTERM);
    if (is_in_child)
        pthread_sigmask(is_allowed ? SIG_UNBLOCK : SIG_BLOCK, &term, NULL);
}
