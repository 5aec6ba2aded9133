#include "cli/record/relay.h"

#include <errno.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "libraw/base/memory.h"

__attribute__((noreturn)) static void bear_witness(int socket) {
    // Under the name of fprof, `pkill fprof` would look like a signal to the group.
    prctl(PR_SET_NAME, "signal-witness");
    memset(program_invocation_name, 0, strlen(program_invocation_name));
    dup2(socket, STDIN_FILENO);
    closefrom(STDOUT_FILENO);
    for (int number; read(STDIN_FILENO, &number, sizeof number) > 0;) {
        sigset_t asked;
        sigemptyset(&asked);
        sigaddset(&asked, number);
        bool has_it = sigtimedwait(&asked, NULL, &(struct timespec){0}) == number;
        send(STDIN_FILENO, &has_it, sizeof has_it, MSG_NOSIGNAL);
    }
    _exit(0);
}

void relay_start(struct relay *relay, pid_t program) {
    // The shell must see `record` stop and go on; the other two are about its own writes.
    const int own[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT, SIGPIPE, SIGXFSZ};
    *relay = (struct relay){.program = program, .witness = -1, .socket = -1};
    sigfillset(&relay->awaited);
    for (size_t i = 0; i < COUNT_OF(own); i++)
        sigdelset(&relay->awaited, own[i]);
    sigprocmask(SIG_BLOCK, &relay->awaited, NULL);
    signal(SIGCHLD, SIG_DFL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) != 0)
        return;
    if ((relay->witness = fork()) == 0)
        bear_witness(sockets[1]);
    close(sockets[1]);
    relay->socket = sockets[0];
}

static bool went_to_group(const struct relay *relay, int number) {
    bool has_it = false;
    return relay->witness > 0 && kill(relay->witness, SIGCONT) == 0 &&
           write(relay->socket, &number, sizeof number) > 0 &&
           read(relay->socket, &has_it, sizeof has_it) > 0 && has_it;
}

void relay_next(struct relay *relay) {
    siginfo_t info;
    int number = sigwaitinfo(&relay->awaited, &info);
    if (number < 0 || number == SIGCHLD)
        return;
    bool has_arrived = went_to_group(relay, number) && getpgid(relay->program) == getpgrp();
    if (!has_arrived && info.si_pid != relay->program)
        kill(relay->program, number);
}

void relay_stop(struct relay *relay) {
    if (relay->witness > 0) {
        kill(relay->witness, SIGKILL);
        waitpid(relay->witness, NULL, 0);
    }
    close(relay->socket);
}
