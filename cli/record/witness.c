#include "cli/record/witness.h"

#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "libfmt/text/units.h"
#include "libraw/os/kernel.h"
#include "libraw/os/portable.h"

enum { WATCH_EVERY_MS = 50, PATIENCE_MS = 200 };

struct question {
    int signal;    // 0 to start a watch, which has no answer
    pid_t process; // the signal's sender, or the program to watch
};

static bool is_readable(int fd, int timeout_ms) {
    return poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, timeout_ms) != 0;
}

// An earlier signal that someone sent to the witness alone is told by its sender.
static bool has_pending(struct question question) {
    sigset_t asked;
    sigemptyset(&asked);
    sigaddset(&asked, question.signal);
    siginfo_t info;
    while (sigtimedwait(&asked, &info, &(struct timespec){0}) == question.signal)
        if (info.si_pid == question.process)
            return true;
    return false;
}

static bool is_stopped(pid_t pid) {
    char status[128];
    kernel_read_file(format_short("/proc/%d/stat", pid).text, status, sizeof status);
    const char *after_name = strrchr(status, ')');
    return after_name && (after_name[2] == 'T' || after_name[2] == 't');
}

// `record` may not have stopped yet, so the signal is repeated until it is heard from.
static void watch(pid_t program, pid_t parent) {
    while (!is_readable(STDIN_FILENO, WATCH_EVERY_MS))
        if (!is_stopped(program) && getppid() == parent)
            kill(parent, SIGCONT);
}

// `pkill fprof` or `pkill -f record` would look like a signal to the group. So the witness keeps of
// its command line only the program's part, and matches a pattern only if the program does.
static void disguise(const char *command) {
    prctl(PR_SET_NAME, "signal-witness");
    memset(program_invocation_name, 0, (size_t)(command - program_invocation_name));
}

__attribute__((noreturn)) static void bear_witness(int socket, const char *command) {
    pid_t parent = getppid();
    disguise(command);
    dup2(socket, STDIN_FILENO);
    close_from(STDOUT_FILENO);
    send(STDIN_FILENO, &(bool){true}, sizeof(bool), MSG_NOSIGNAL);
    for (struct question question; read(STDIN_FILENO, &question, sizeof question) > 0;) {
        if (question.signal)
            send(STDIN_FILENO, &(bool){has_pending(question)}, sizeof(bool), MSG_NOSIGNAL);
        else if (question.process)
            watch(question.process, parent);
    }
    _exit(0);
}

// SIGCONT is sent only if need be, since it discards a pending SIGTSTP.
static bool await_answer(const struct witness *witness) {
    bool answer = false;
    while (!is_readable(witness->socket, PATIENCE_MS))
        if (is_stopped(witness->pid))
            kill(witness->pid, SIGCONT);
    return read(witness->socket, &answer, sizeof answer) > 0 && answer;
}

void witness_start(struct witness *witness, const char *command) {
    *witness = (struct witness){0};
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return;
    pid_t pid = fork();
    if (pid == 0)
        bear_witness(sockets[1], command);
    close(sockets[1]);
    *witness = (struct witness){pid, sockets[0]};
    // Until it answers it still bears our name, and the program must not start.
    if (pid < 0)
        witness_forget(witness);
    else
        await_answer(witness);
}

static bool ask(const struct witness *witness, struct question question) {
    return witness->pid && send(witness->socket, &question, sizeof question, MSG_NOSIGNAL) > 0;
}

bool witness_saw(const struct witness *witness, const siginfo_t *signal) {
    int number = signal->si_signo;
    if (ask(witness, (struct question){number, signal->si_pid}))
        return await_answer(witness);
    // With no witness, what can be told is a terminal's signal, which always goes to a group.
    return signal->si_code == SI_KERNEL &&
           (number == SIGINT || number == SIGQUIT || number == SIGTSTP || number == SIGWINCH);
}

void witness_watch(const struct witness *witness, pid_t program) {
    ask(witness, (struct question){0, program});
}

void witness_forget(struct witness *witness) {
    close(witness->socket);
    witness->pid = 0;
}

void witness_stop(struct witness *witness) {
    if (!witness->pid)
        return;
    kill(witness->pid, SIGKILL);
    waitpid(witness->pid, NULL, 0);
    witness_forget(witness);
}
