#include "libraw/runtime/thread/slow_path.h"

#include <signal.h>

#include "libraw/runtime/process/process.h"
#include "libraw/runtime/thread/thread_pool.h"

THREAD_LOCAL struct local local = {.key = NO_KEY, .paused_cursor = NO_DEPTH};

ASM_FUNCTION("call_on_stack", ".hidden call_on_stack\n" ASM_CALL_ON_STACK);

struct request {
    slow_job *job;
    void *argument;
};

static void run_job(void *argument) {
    const struct request *request = argument;
    int saved_errno = errno;
    process_prepare();
    thread_pool_register(local.thread);
    thread_load(local.thread);
    request->job(local.thread, request->argument);
    thread_publish(local.thread);
    errno = saved_errno;
}

// A program may catch its own stack overflow, but not while SIGSEGV is blocked. Reading harms
// nothing, even where a small stack has no guard page.
static __attribute__((noinline)) void provoke_stack_overflow(void) {
    (void)*((const volatile char *)__builtin_frame_address(0) - 512);
}

void slow_path(slow_job *job, void *argument) {
    if (local.in_slow_path)
        return;
    provoke_stack_overflow();
    uint64_t all = UINT64_MAX, previous = 0;
    KERNEL(SYS_rt_sigprocmask, SIG_SETMASK, &all, &previous, sizeof all);
    // Should libc call back into instrumented code, those hooks now do nothing.
    local.in_slow_path = true;
    local.key = NO_KEY;
    if (local.thread || (local.thread = thread_pool_take()))
        call_on_stack(&(struct request){job, argument}, run_job, local.thread);
    local.in_slow_path = false;
    KERNEL(SYS_rt_sigprocmask, SIG_SETMASK, &previous, NULL, sizeof previous);
}
