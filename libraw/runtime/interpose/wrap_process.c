// The wrappers of the calls that change what a process may do, what it shares, or what its threads
// are called. Programs reach most of them through `syscall` too.
#include <pthread.h>
#include <sched.h>
#include <stdarg.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "libraw/os/kernel.h"
#include "libraw/runtime/interpose/wrappers.h"

// Allocators and ifunc resolvers make these calls before it is safe to look up the real function.
static long make_early_call(long number, const long arguments[6]) {
    long result = kernel_call_directly(number, arguments);
    if (result >= 0 || result < -4095)
        return result;
    errno = (int)-result;
    return -1;
}

WRAP(prctl);
DEFINE_WRAPPER(int, prctl, int option, long b, long c, long d, long e) {
    const long arguments[6] = {option, b, c, d, e};
    fprof_internal_before_system_call(SYS_prctl, arguments);
    int result = HAS_FOUND_REAL(prctl) ? CALL_REAL(prctl)(option, b, c, d, e)
                                       : (int)make_early_call(SYS_prctl, arguments);
    if (option == PR_SET_NAME && result == 0)
        fprof_internal_thread_named(0, (const char *)b);
    return result;
}

WRAP(mlockall);
DEFINE_WRAPPER(int, mlockall, int flags) {
    return fprof_internal_lock_memory(CALL_REAL(mlockall), flags);
}

WRAP(chroot);
DEFINE_WRAPPER(int, chroot, const char *path) {
    fprof_internal_before_leaving_root();
    return CALL_REAL(chroot)(path);
}

WRAP(setuid);
DEFINE_WRAPPER(int, setuid, uid_t user) {
    fprof_internal_before_leaving_root();
    return CALL_REAL(setuid)(user);
}

WRAP(seteuid);
DEFINE_WRAPPER(int, seteuid, uid_t effective) {
    fprof_internal_before_leaving_root();
    return CALL_REAL(seteuid)(effective);
}

WRAP(setreuid);
DEFINE_WRAPPER(int, setreuid, uid_t real, uid_t effective) {
    fprof_internal_before_leaving_root();
    return CALL_REAL(setreuid)(real, effective);
}

WRAP(setresuid);
DEFINE_WRAPPER(int, setresuid, uid_t real, uid_t effective, uid_t saved) {
    fprof_internal_before_leaving_root();
    return CALL_REAL(setresuid)(real, effective, saved);
}

WRAP(syscall);

static long call_real(long number, const long a[6]) {
    return HAS_FOUND_REAL(syscall)
               ? ((__typeof__(syscall) *)REAL(syscall))(number, a[0], a[1], a[2], a[3], a[4], a[5])
               : make_early_call(number, a);
}

static int lock_all_by_number(int flags) {
    return (int)call_real(SYS_mlockall, (const long[6]){flags});
}

static long exec_by_number(long number, long arguments[6]) {
    bool has_folder = number == SYS_execveat;
    struct child_program program = {has_folder ? (int)arguments[0] : AT_FDCWD,
                                    (const char *)arguments[has_folder], false,
                                    (char *const *)arguments[has_folder + 1]};
    char *const *given = (char *const *)arguments[has_folder + 2];
    char *const *used = fprof_internal_child_environment(&program, given);
    arguments[has_folder + 2] = (long)used;
    long result = call_real(number, arguments);
    fprof_internal_child_started(given, used);
    return result;
}

DEFINE_WRAPPER(long, syscall, long number, long a, long b, long c, long d, long e, long f) {
    long arguments[6] = {a, b, c, d, e, f};
    if (number == SYS_execve || number == SYS_execveat)
        return exec_by_number(number, arguments);
    if (number == SYS_mlockall)
        return fprof_internal_lock_memory(lock_all_by_number, (int)a);
    if (number == SYS_prctl)
        return __wrap_prctl((int)a, b, c, d, e);
    if (number == SYS_chroot || number == SYS_pivot_root || number == SYS_setuid ||
        number == SYS_setreuid || number == SYS_setresuid)
        fprof_internal_before_leaving_root();
    if (number == SYS_seccomp || number == SYS_clone)
        fprof_internal_before_system_call(number, arguments);
    return call_real(number, arguments);
}

WRAP(clone);
DEFINE_WRAPPER(int, clone, int (*function)(void *), void *stack, int flags, void *argument,
               pid_t *parent_tid, void *tls, pid_t *child_tid) {
    // Such a child records into the ring of its waiting parent, as that of vfork does.
    bool is_like_vfork = flags & CLONE_VM && flags & CLONE_VFORK;
    uint32_t note = 0;
    fprof_internal_before_system_call(SYS_clone, (const long[6]){flags});
    if (is_like_vfork)
        fprof_internal_note_depth(&note);
    int pid = CALL_REAL(clone)(function, stack, flags, argument, parent_tid, tls, child_tid);
    if (is_like_vfork && pid > 0) {
        fprof_internal_jump(note);
        fprof_internal_child_left(pid);
    }
    return pid;
}

WRAP(pthread_setname_np);
DEFINE_WRAPPER(int, pthread_setname_np, pthread_t thread, const char *name) {
    int error = CALL_REAL(pthread_setname_np)(thread, name);
    clockid_t clock; // it holds the thread's id
    if (!error && pthread_getcpuclockid(thread, &clock) == 0)
        fprof_internal_thread_named((uint32_t)~clock >> 3, name);
    return error;
}
