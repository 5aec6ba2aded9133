// Prints its pid, and then the number, the sender and the value of each signal that it gets.
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

int main(void) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    setvbuf(stdout, NULL, _IONBF, 0);
    printf("%d\n", getpid());
    for (siginfo_t info; sigwaitinfo(&all, &info) != SIGTERM;)
        printf("%d %d %d\n", info.si_signo, info.si_pid,
               info.si_code == SI_QUEUE ? info.si_value.sival_int : 0);
    return 0;
}
