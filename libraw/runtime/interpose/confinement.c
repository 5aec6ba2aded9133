#include "libraw/runtime/interpose/confinement.h"

#include <linux/futex.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <time.h>

#include "libraw/os/kernel.h"
#include "libraw/runtime/interpose/library_load.h"
#include "libraw/runtime/interpose/wrappers.h"
#include "libraw/runtime/process/lone_notice.h"
#include "libraw/runtime/process/process.h"
#include "libraw/runtime/process/session.h"
#include "libraw/runtime/support/halt.h"
#include "libraw/runtime/syscalls/seccomp.h"
#include "libraw/runtime/thread/all_threads.h"
#include "libraw/runtime/thread/slow_path.h"

#define BY_FILTER "its seccomp filter forbids system calls that fprof needs"
#define BY_COUNTER "it forbade reading the CPU's counter"
#define BY_CLONE "it made a child by clone(CLONE_VM), which shares its thread-local storage"

enum { SOME_ADDRESS = 0x10000, SOME_DESCRIPTOR = 1000 };

// Without any other call, the runtime does worse but goes on, or stops and says so.
static const struct {
    long number, arguments[6];
} vital_calls[] = {
    {SYS_rt_sigprocmask, {SIG_SETMASK, SOME_ADDRESS, SOME_ADDRESS, 8}},
    {SYS_getpid, {0}},
    {SYS_gettid, {0}},
    {SYS_futex, {SOME_ADDRESS, FUTEX_WAIT_PRIVATE}},
    {SYS_futex, {SOME_ADDRESS, FUTEX_WAKE_PRIVATE}},
    {SYS_clock_gettime, {CLOCK_MONOTONIC, SOME_ADDRESS}},
    {SYS_mmap, {0, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1}},
    {SYS_fstat, {SOME_DESCRIPTOR, SOME_ADDRESS}},
    {SYS_writev, {SOME_DESCRIPTOR, SOME_ADDRESS, 3}},
    {SYS_openat,
     {AT_FDCWD, SOME_ADDRESS, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY, 0666}},
};

// `filter` is one that is yet to be added, or NULL for those that have been.
static bool forbids_recording(const struct sock_fprog *filter) {
    for (size_t i = 0; i < sizeof vital_calls / sizeof *vital_calls; i++) {
        long number = vital_calls[i].number;
        if (number == SYS_openat && session_serial())
            continue;
        if (filter ? !seccomp_filter_allows(filter, number, vital_calls[i].arguments)
                   : seccomp_verdict(number, vital_calls[i].arguments) != 0)
            return true;
    }
    return false;
}

static void close_and_halt(struct thread *thread, void *reason) {
    process_lock();
    if (reason && (process.switches.is_on || process.under_record))
        session_open_default();
    if (reason)
        session_write_notice(NOTICE_STOPPED, 0, NULL, reason);
    process_unlock();
    all_threads_close(thread);
    process_lock();
    halt_begin();
    gate_move();
    process_unlock();
}

// A hook may be about to touch a ring, so those stay mapped, but with nothing behind them.
static void give_back_memory(void) {
    for (struct thread *thread = process_page.threads; thread; thread = thread->next)
        for (int i = 0; i < MAX_THREAD_BLOCKS && thread->blocks[i]; i++)
            kernel_map(thread->blocks[i], sizeof *thread->block, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0);
    for (int i = 0; i < MAX_ENCODERS; i++)
        encoder_release(&process_page.encoders[i]);
    encoder_release(&process_page.locked_encoder);
}

// A program that has no hooks loses nothing, so nothing is said of it.
static void halt(const char *reason) {
    if (is_halted() || thread_cache.in_slow_path)
        return;
    bool is_loss = !wrappers_are_idle && (session_serial() || process_has_hooks());
    slow_path(close_and_halt, is_loss ? (void *)reason : NULL);
    halt_begin();
    if (halt_wait_for_threads())
        give_back_memory();
}

static void before_filter(bool is_strict, const struct sock_fprog *filter) {
    if (!is_strict && (!filter || !filter->filter || !filter->len))
        return; // the program only asks what the kernel supports
    if (is_strict || forbids_recording(filter))
        halt(BY_FILTER);
    seccomp_add(is_strict ? NULL : filter);
}

void fprof_internal_before_system_call(long number, const long arguments[6]) {
    const void *filter = (const void *)arguments[2];
    int first = (int)arguments[0], second = (int)arguments[1];
    if (number == SYS_seccomp && first == SECCOMP_SET_MODE_FILTER)
        before_filter(false, filter);
    else if (number == SYS_seccomp && first == SECCOMP_SET_MODE_STRICT && !second && !filter)
        before_filter(true, NULL);
    else if (number == SYS_prctl && first == PR_SET_SECCOMP &&
             (second == SECCOMP_MODE_STRICT || second == SECCOMP_MODE_FILTER))
        before_filter(second == SECCOMP_MODE_STRICT, filter);
    else if (number == SYS_prctl && first == PR_SET_TSC && second == PR_TSC_SIGSEGV)
        halt(BY_COUNTER);
    else if (number == SYS_clone && (first & (CLONE_VM | CLONE_VFORK | CLONE_SETTLS)) == CLONE_VM)
        halt(BY_CLONE);
    // Such a filter is put on all threads at once, and one may be just past our check.
    if (number == SYS_seccomp && filter && (unsigned)second & SECCOMP_FILTER_FLAG_TSYNC)
        halt_wait_for_threads();
}

// glibc's loader reads the counter itself, so only a static program can start without it.
static bool is_counter_forbidden(void) {
    int state = PR_TSC_ENABLE;
#ifdef FPROF_STATIC
    KERNEL(SYS_prctl, PR_GET_TSC, &state);
#endif
    return state == PR_TSC_SIGSEGV;
}

void confinement_check_at_load(void) {
    const char *reason = forbids_recording(NULL)  ? BY_FILTER
                         : is_counter_forbidden() ? BY_COUNTER
                                                  : NULL;
    if (!reason && is_glibc())
        return;
    halt_begin();
    if (reason && process_has_hooks())
        lone_notice_write(
            &(struct notice_facts){NOTICE_STOPPED, (uint32_t)KERNEL(SYS_getpid), .reason = reason});
}
