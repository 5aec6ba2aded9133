// confined STEP...: takes each step, with calls of `work` before, between and after them.
#define _GNU_SOURCE
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define QUIET __attribute__((no_instrument_function))
#define IS(name) (strcmp(step, name) == 0)
#define LOAD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define IF_CALL(name, action) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1), RETURN(action)
#define ALLOW(name) IF_CALL(name, SECCOMP_RET_ALLOW)
#define KILL(name) IF_CALL(name, SECCOMP_RET_KILL_PROCESS)
#define FILTER(steps) (&(struct sock_fprog){sizeof steps / sizeof *steps, steps})

static struct sock_filter tight[] = {LOAD(nr), ALLOW(write), ALLOW(exit_group),
                                     RETURN(SECCOMP_RET_KILL_PROCESS)};

// The runtime makes these calls, but can do without them.
static struct sock_filter loose[] = {
    LOAD(nr),     KILL(prctl),   KILL(fallocate),  KILL(getrandom),
    KILL(tgkill), KILL(getppid), KILL(getdents64), RETURN(SECCOMP_RET_ALLOW)};

// Only descriptors whose number plus 1, halved, is below 2 may be written with writev.
static struct sock_filter by_argument[] = {LOAD(nr),
                                           BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_writev, 0, 7),
                                           LOAD(args[0]),
                                           BPF_STMT(BPF_ALU | BPF_ADD | BPF_K, 1),
                                           BPF_STMT(BPF_ALU | BPF_RSH | BPF_K, 1),
                                           BPF_STMT(BPF_ST, 3),
                                           BPF_STMT(BPF_LD | BPF_MEM, 3),
                                           BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, 2, 0, 1),
                                           RETURN(SECCOMP_RET_TRAP),
                                           RETURN(SECCOMP_RET_ALLOW)};

static void leaf(void) {}

static int work(void *unused) {
    jmp_buf buffer;
    if (!setjmp(buffer))
        longjmp(buffer, 1);
    for (int i = 0; i < 100000; i++)
        leaf();
    return unused != NULL;
}

QUIET static void *work_for_ever(void *unused) {
    for (;;)
        work(unused);
}

QUIET static long take(const char *step, char **rest) {
    static char stack[1 << 18];
    int status = 0;
    pthread_t thread;
    if (IS("tight"))
        return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, FILTER(tight));
    if (IS("tight_for_all"))
        return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_TSYNC,
                       FILTER(tight));
    if (IS("loose"))
        return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, FILTER(loose));
    if (IS("by_argument"))
        return syscall(SYS_prctl, PR_SET_SECCOMP, SECCOMP_MODE_FILTER, FILTER(by_argument));
    if (IS("probe")) // as libseccomp does
        return syscall(SYS_seccomp, SECCOMP_SET_MODE_STRICT, 1, NULL) != -1 || errno != EINVAL ||
               syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, NULL) != -1 || errno != EFAULT;
    if (IS("strict")) {
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_STRICT);
        syscall(SYS_exit, work(NULL) || write(1, "done\n", 5) != 5);
    }
    if (IS("counter"))
        return prctl(PR_SET_TSC, PR_TSC_SIGSEGV);
    if (IS("thread"))
        return pthread_create(&thread, NULL, work_for_ever, NULL) || usleep(20000);
    if (IS("exec"))
        return execv(rest[0], rest);
    if (IS("fork") && fork() == 0)
        exit(work(NULL));
    if (IS("shared_memory")) {
        clone(work, stack + sizeof stack, CLONE_VM | SIGCHLD, NULL);
        work(NULL);
    }
    if (IS("like_vfork"))
        clone(work, stack + sizeof stack, CLONE_VM | CLONE_VFORK | SIGCHLD, NULL);
    return wait(&status) < 0 || status;
}

int main(int argc, char **argv) {
    if (argc > 1)
        prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    for (int i = 1; i < argc; i++)
        if (work(NULL) || take(argv[i], argv + i + 1))
            return 9;
    return work(NULL) || write(1, "done\n", 5) != 5;
}
