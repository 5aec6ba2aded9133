#include "cli/browse/rescue.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <termios.h>
#include <unistd.h>

#include "libraw/base/memory.h"

static struct {
    struct termios modes;
    bool has_modes;
    const void *farewell;
    _Atomic size_t farewell_size;
    sigset_t taken;
    void (*on_out_of_memory)(void);
} saved;

static bool ends_process(int number) {
    static const int harmless[] = {SIGCHLD, SIGCONT, SIGURG, SIGWINCH, SIGTSTP, SIGTTIN, SIGTTOU};
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        if (number == harmless[i])
            return false;
    return true;
}

// Safe in a signal handler. A job that is stopped in the background has put the terminal back
// already, and it is the shell's now.
static void restore(void) {
    pid_t owner = tcgetpgrp(STDOUT_FILENO);
    if (owner > 0 && owner != getpgrp())
        return;
    size_t size = saved.farewell_size;
    ssize_t written = write(STDOUT_FILENO, saved.farewell, size);
    (void)written;
    if (saved.has_modes)
        tcsetattr(STDOUT_FILENO, TCSANOW, &saved.modes);
}

// The default action is back by now, so the process dies of the signal as it would have.
static void die_of_signal(int number) {
    restore();
    raise(number);
}

static void die_for_lack_of_memory(void) {
    restore();
    saved.on_out_of_memory();
}

void rescue_arm(void) {
    saved.has_modes = tcgetattr(STDOUT_FILENO, &saved.modes) == 0;
    saved.on_out_of_memory = on_out_of_memory;
    on_out_of_memory = die_for_lack_of_memory;
    sigemptyset(&saved.taken);
    struct sigaction action = {.sa_handler = die_of_signal, .sa_flags = (int)SA_RESETHAND}, before;
    for (int number = 1; number < NSIG; number++)
        if (ends_process(number) && sigaction(number, NULL, &before) == 0 &&
            before.sa_handler == SIG_DFL && sigaction(number, &action, NULL) == 0)
            sigaddset(&saved.taken, number);
}

void rescue_set_farewell(const void *bytes, size_t size) {
    saved.farewell = bytes;
    saved.farewell_size = size;
}

void rescue_disarm(void) {
    for (int number = 1; number < NSIG; number++)
        if (sigismember(&saved.taken, number) == 1)
            signal(number, SIG_DFL);
    on_out_of_memory = saved.on_out_of_memory;
    saved.farewell_size = 0;
}
