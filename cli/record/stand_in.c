#include "cli/record/stand_in.h"

#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/io/console.h"
#include "cli/record/descriptors.h"

enum { STATUS_SIGNALED = 128, STDERR_CHECK_NS = 250000000, SAY_WAITING_SECONDS = 1 };

static sigset_t all_signals(void) {
    sigset_t all;
    sigfillset(&all);
    return all;
}

void stand_in_start(struct stand_in *stand_in, pid_t program, const char *command) {
    *stand_in = (struct stand_in){.program = program};
    sigset_t all = all_signals();
    sigprocmask(SIG_BLOCK, &all, NULL);
    signal(SIGCHLD, SIG_DFL);
    witness_start(&stand_in->witness, command);
}

void stand_in_wait_for_all(struct stand_in *stand_in) {
    stand_in->waits_for_all = true;
    // Besides our helpers, a shell that execs us may leave us children, as for `2> >(tee log)`.
    stand_in->outsiders = children_list(&(pid_array){0});
    children_adopt_orphans();
}

// Lets the signal do to us what it does by default.
static void suffer(int number) {
    sigset_t one;
    sigemptyset(&one);
    sigaddset(&one, number);
    signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &one, NULL);
    sigprocmask(SIG_BLOCK, &one, NULL);
}

static bool is_job_stop(int number) {
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

// Our own writes, CPU time and children raise signals too.
static bool is_about_us(const struct stand_in *stand_in, const siginfo_t *info) {
    if (info->si_code > 0)
        return info->si_signo == SIGCHLD || info->si_signo == SIGXCPU;
    return info->si_pid == getpid() || (info->si_pid && info->si_pid == stand_in->witness.pid);
}

// The kernel lets us keep the sender and the value of a queued signal, and of no other.
static void pass_on(const siginfo_t *info, pid_t pid) {
    if (info->si_code >= 0 || syscall(SYS_rt_sigqueueinfo, pid, info->si_signo, info) != 0)
        kill(pid, info->si_signo);
}

// SIGCONT and a stop signal cancel each other, also in the witness, so only the later one counts.
static bool is_overruled(int number) {
    sigset_t pending;
    sigpending(&pending);
    if (number == SIGCONT)
        return sigismember(&pending, SIGTSTP) || sigismember(&pending, SIGTTIN) ||
               sigismember(&pending, SIGTTOU);
    return is_job_stop(number) && sigismember(&pending, SIGCONT);
}

static void relay_to_program(const struct stand_in *stand_in, const siginfo_t *info) {
    bool has_arrived =
        witness_saw(&stand_in->witness, info) && getpgid(stand_in->program) == getpgrp();
    if (!has_arrived && info->si_pid != stand_in->program && !is_overruled(info->si_signo))
        pass_on(info, stand_in->program);
}

// Once the program has left daemons behind, a supervisor's signals are for them. A terminal's are
// not: Ctrl-C only ends our waiting, and so does a SIGTERM that has to be repeated.
static void relay_to_adopted(struct stand_in *stand_in, const siginfo_t *info) {
    int number = info->si_signo;
    bool went_to_group = witness_saw(&stand_in->witness, info);
    if (number == SIGINT || (number == SIGTERM && stand_in->has_passed_term && !went_to_group)) {
        stand_in->has_given_up = true;
        stand_in->was_interrupted |= number == SIGINT;
    } else if (is_job_stop(number)) {
        suffer(number);
    } else if (number == SIGTERM || (!went_to_group && info->si_code != SI_KERNEL)) {
        pid_array adopted = children_list(&stand_in->outsiders);
        ARRAY_EACH(pid, adopted)
            if (*pid != info->si_pid && !(went_to_group && getpgid(*pid) == getpgrp()))
                pass_on(info, *pid);
        free(adopted.items);
        stand_in->has_passed_term |= number == SIGTERM;
    }
}

static void take_signal(struct stand_in *stand_in, const siginfo_t *info) {
    if (is_about_us(stand_in, info))
        return;
    stand_in->got_interrupt |= info->si_signo == SIGINT;
    if (stand_in->has_ended)
        relay_to_adopted(stand_in, info);
    else
        relay_to_program(stand_in, info);
}

static bool next_signal(siginfo_t *info, const struct timespec *timeout) {
    sigset_t all = all_signals();
    return sigtimedwait(&all, info, timeout) > 0;
}

static void take_pending_signals(struct stand_in *stand_in) {
    for (siginfo_t info; next_signal(&info, &(struct timespec){0});)
        take_signal(stand_in, &info);
}

// Returns the signal that has stopped the program, or 0. `flags` may be WNOWAIT.
static int stop_signal_of(pid_t program, int flags) {
    siginfo_t change = {0};
    waitid(P_PID, (id_t)program, &change, WSTOPPED | WNOHANG | flags);
    return change.si_pid ? change.si_status : 0;
}

static void stop_with_program(struct stand_in *stand_in) {
    // A SIGCONT that is already here must reach the program first: stopping would discard it.
    take_pending_signals(stand_in);
    int number = stop_signal_of(stand_in->program, 0);
    // With no witness, nothing would wake us if only the program were continued. That is usual
    // after SIGSTOP, whereas a shell continues the whole job.
    if (!number || (!stand_in->witness.pid && !is_job_stop(number)))
        return;
    witness_watch(&stand_in->witness, stand_in->program);
    suffer(number);
    witness_watch(&stand_in->witness, 0);
}

static uint64_t timeval_ns(struct timeval time) {
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_usec * 1000;
}

// The kernel sends a signal to a whole group before any member can end, so if the program died of
// one that we got too, ours is pending now. It is taken while the pid is still the program's.
static void note_end_of_program(struct stand_in *stand_in) {
    take_pending_signals(stand_in);
    struct rusage usage = {0};
    wait4(stand_in->program, &stand_in->status, 0, &usage);
    stand_in->cpu_ns = timeval_ns(usage.ru_utime) + timeval_ns(usage.ru_stime);
    stand_in->has_ended = true;
    stand_in->was_interrupted = stand_in->got_interrupt && WIFSIGNALED(stand_in->status) &&
                                WTERMSIG(stand_in->status) == SIGINT;
}

// Other threads wait for their own children.
static pid_t next_ended_child(void) {
    siginfo_t change = {0};
    waitid(P_ALL, 0, &change, WEXITED | WNOHANG | WNOWAIT | __WNOTHREAD);
    return change.si_pid;
}

static void reap_children(struct stand_in *stand_in, struct stand_in_hooks hooks) {
    for (pid_t pid; (pid = next_ended_child());) {
        int status = 0;
        if (pid == stand_in->program && !stand_in->has_ended) {
            note_end_of_program(stand_in);
            status = stand_in->status;
        } else {
            waitpid(pid, &status, 0);
        }
        if (pid == stand_in->witness.pid)
            witness_forget(&stand_in->witness);
        if (pid == stand_in->awaited)
            stand_in->awaited = 0;
        pid_array_remove(&stand_in->outsiders, pid);
        hooks.child_changed(hooks.context, pid, status);
    }
    hooks.child_changed(hooks.context, 0, 0);
}

static bool is_over(struct stand_in *stand_in) {
    if (!stand_in->has_ended)
        return false;
    if (!stand_in->waits_for_all || stand_in->has_given_up)
        return true;
    if (!stand_in->awaited) {
        pid_array adopted = children_list(&stand_in->outsiders);
        stand_in->awaited = adopted.count ? ARRAY_LAST(adopted) : 0;
        free(adopted.items);
    }
    return !stand_in->awaited;
}

// Many programs close standard error just before they exit, so once is not enough.
static void check_stderr(struct stand_in *stand_in) {
    bool has_left = descriptors_has_left_stderr(stand_in->program);
    stand_in->stderr_left = has_left ? stand_in->stderr_left + 1 : 0;
    if (stand_in->stderr_left == 2) {
        descriptors_leave_stream(STDERR_FILENO);
        stand_in->watches_stderr = false;
    }
}

void stand_in_wait(struct stand_in *stand_in, bool keeps_stderr, struct stand_in_hooks hooks) {
    stand_in->watches_stderr = !keeps_stderr && descriptors_stderr_has_reader();
    bool should_say_waiting = isatty(STDERR_FILENO);
    for (reap_children(stand_in, hooks); !is_over(stand_in); reap_children(stand_in, hooks)) {
        if (!stand_in->has_ended && stop_signal_of(stand_in->program, WNOWAIT)) {
            stop_with_program(stand_in);
            continue;
        }
        bool has_timeout = stand_in->has_ended ? should_say_waiting : stand_in->watches_stderr;
        struct timespec timeout = stand_in->has_ended ? (struct timespec){SAY_WAITING_SECONDS, 0}
                                                      : (struct timespec){0, STDERR_CHECK_NS};
        siginfo_t info;
        if (next_signal(&info, has_timeout ? &timeout : NULL)) {
            take_signal(stand_in, &info);
        } else if (has_timeout && !stand_in->has_ended) {
            check_stderr(stand_in);
        } else if (has_timeout) {
            console_say("waiting for process %d, which the program left running; Ctrl-C finishes "
                        "the dump without it",
                        stand_in->awaited);
            should_say_waiting = false;
        }
    }
}

// A signal that we inherited as ignored, as under nohup, is not meant to end anything.
static bool is_interruption(int number) {
    struct sigaction action;
    return (number == SIGINT || number == SIGTERM || number == SIGHUP || number == SIGQUIT) &&
           sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_IGN;
}

int stand_in_await_job(struct stand_in *stand_in, pid_t job) {
    int status = 0;
    for (siginfo_t info; job && waitpid(job, &status, WNOHANG) == 0;) {
        if (stand_in->is_hurried) {
            kill(job, SIGTERM);
            kill(job, SIGCONT);
        }
        if (!next_signal(&info, NULL))
            continue;
        if (is_interruption(info.si_signo)) {
            stand_in->was_interrupted |= info.si_signo == SIGINT;
            stand_in->is_hurried = true;
        } else if (is_job_stop(info.si_signo)) {
            suffer(info.si_signo);
        }
    }
    return status;
}

void stand_in_stop(struct stand_in *stand_in) {
    witness_stop(&stand_in->witness);
    free(stand_in->outsiders.items);
    stand_in->outsiders = (pid_array){0};
}

int stand_in_exit_status(const struct stand_in *stand_in) {
    if (stand_in->was_interrupted)
        suffer(SIGINT);
    int status = stand_in->status;
    return WIFSIGNALED(status) ? STATUS_SIGNALED + WTERMSIG(status) : WEXITSTATUS(status);
}
