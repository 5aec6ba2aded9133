// Runs a command on a mock of a file system with other rules for flock:
//   refuse_locks all COMMAND...        as Lustre without its option: ENOSYS
//   refuse_locks read-only COMMAND...  as NFS: EBADF for LOCK_EX on a descriptor that only reads
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <poll.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static int filter_flock(unsigned action, unsigned flags) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_flock, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, action),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    long result = syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags,
                          &(struct sock_fprog){sizeof steps / sizeof *steps, steps});
    if (result < 0) {
        perror("seccomp");
        exit(99);
    }
    return (int)result;
}

static int access_mode(unsigned pid, int fd) {
    char path[64], text[256] = "";
    snprintf(path, sizeof path, "/proc/%u/fdinfo/%d", pid, fd);
    int info = open(path, O_RDONLY);
    const char *flags = read(info, text, sizeof text - 1) > 0 ? strstr(text, "flags:") : NULL;
    close(info);
    return flags ? (int)strtol(flags + strlen("flags:"), NULL, 8) & O_ACCMODE : O_RDWR;
}

static void answer(int listener) {
    struct seccomp_notif call = {0};
    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0)
        return;
    struct seccomp_notif_resp reply = {.id = call.id};
    if (call.data.args[1] & LOCK_EX && access_mode(call.pid, (int)call.data.args[0]) == O_RDONLY)
        reply.error = -EBADF;
    else
        reply.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
    ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &reply);
}

int main(int argc, char **argv) {
    if (argc < 3)
        return 99;
    int listener = -1, status;
    if (strcmp(argv[1], "all") == 0)
        filter_flock(SECCOMP_RET_ERRNO | ENOSYS, 0);
    else
        listener = filter_flock(SECCOMP_RET_USER_NOTIF, SECCOMP_FILTER_FLAG_NEW_LISTENER);
    pid_t child = listener < 0 ? 0 : fork();
    if (!child) {
        execvp(argv[2], argv + 2);
        return 127;
    }
    while (waitpid(child, &status, WNOHANG) != child)
        if (poll(&(struct pollfd){listener, POLLIN, 0}, 1, 5) > 0)
            answer(listener);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
