// The runtime's part in a process's start, forks and exit.
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>

#include "libraw/runtime/clock/timer.h"
#include "libraw/runtime/interpose/confinement.h"
#include "libraw/runtime/interpose/library_load.h"
#include "libraw/runtime/interpose/wrappers.h"
#include "libraw/runtime/process/changes.h"
#include "libraw/runtime/process/inheritance.h"
#include "libraw/runtime/process/process.h"
#include "libraw/runtime/process/session.h"
#include "libraw/runtime/support/halt.h"
#include "libraw/runtime/thread/all_threads.h"
#include "libraw/runtime/thread/slow_path.h"

#ifdef FPROF_STATIC
#define register_for_forks pthread_atfork
#else
// glibc's pthread_atfork is a stub that needs this function, and musl has neither it nor on_exit.
__attribute__((weak)) int __register_atfork(void (*)(void), void (*)(void), void (*)(void), void *);
#define register_for_forks(...) __register_atfork(__VA_ARGS__, NULL)
#pragma weak on_exit
#endif

static void toggle(struct thread *thread, void *argument) {
    (void)argument;
    process_lock();
    process_switch(!process.switches.is_on);
    process_unlock();
    thread_catch_up(thread);
}

static void on_toggle_signal(int signal) {
    (void)signal;
    slow_path(toggle, NULL);
}

static void install_toggle(struct thread *thread, void *argument) {
    (void)thread, (void)argument;
    struct sigaction action = {.sa_handler = on_toggle_signal, .sa_flags = SA_RESTART | SA_ONSTACK};
    int signal = process.settings.toggle_signal;
    if (!signal || sigaction(signal, &action, NULL) != 0)
        return;
    // A sanitizer puts a handler of its own in between.
    process.toggle_handler = process_signal_handler(signal);
}

static void prepare_for_child(struct thread *thread, void *argument) {
    (void)thread, (void)argument;
    process_lock();
    // Children that each started a dump of their own would move one another's aside.
    if (process.switches.is_on && !process.under_record)
        session_open_default();
    process_unlock();
}

// The slow path also mends a stale cursor, which the child could not: it has no ring to replay.
static void before_fork(void) {
    slow_path(prepare_for_child, NULL);
}

static void after_fork_in_child(void) {
    if (is_halted() || process_is_prepared())
        return;
    if (process_page.pid) // emulators ignore MADV_WIPEONFORK
        memset(&process_page, 0, sizeof(struct process_page));
    process.fork_ticks = timer_now();
    // A hook that was interrupted by the handler that forked must not reach the parent's ring.
    if (thread_cache.thread && thread_cache.thread->block)
        kernel_map(thread_cache.thread->block, sizeof *thread_cache.thread->block,
                   PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
}

// qemu-user turns vfork into fork and ignores madvise, so the gate is not wiped. We detect it by
// passing an invalid advice value, which a real kernel rejects.
void fprof_internal_vforked(void) {
    if (thread_cache.thread && KERNEL(SYS_madvise, &process_page, 1, -1) == 0)
        after_fork_in_child();
}

// The first priority that programs may use: in a static program, theirs come after it.
__attribute__((constructor(101))) static void at_load(void) {
    inheritance();
    wrappers_start();
    library_load_start();
    confinement_check_at_load();
    if (!wrappers_are_idle) {
        register_for_forks(before_fork, NULL, after_fork_in_child);
        slow_path(install_toggle,
                  NULL); // which also reads the settings, before the program can chdir
    }
    if (!wrappers_are_idle || !is_glibc()) // a program's own runtime has yet to read them
        inheritance_hide();
}

static void finish(struct thread *thread, void *status) {
    all_threads_finish(thread, *(int *)status);
}

void fprof_internal_exit(int status) {
    if (session_serial() && process_is_prepared() && !session_is_late())
        slow_path(finish, &status);
}

static void at_very_end(int status, void *argument) {
    (void)argument;
    fprof_internal_exit(status);
}

// Other libraries' destructors may follow this one. A handler that is registered during exit runs
// after them all.
__attribute__((destructor(101))) static void at_unload(void) {
    if (process.is_configured)
        on_exit(at_very_end, NULL);
}
