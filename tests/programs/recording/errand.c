// Does the steps that its arguments name, in order, as in: errand work=100 ready wait exit=3
#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define UNTRACED __attribute__((no_instrument_function))

static volatile unsigned sink;

static void leaf(void) {
    sink++;
}

static void other(void) {
    sink--;
}

static void work(long calls) {
    while (calls--)
        leaf();
}

// Calls in an order that does not compress: at least one bit for each.
static void churn(long calls) {
    for (unsigned long state = 1; calls--;) {
        state = state * 6364136223846793005UL + 1442695040888963407UL;
        (state >> 63 ? leaf : other)();
    }
}

UNTRACED static long now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void nap(long ms) {
    long start_ns = now_ns();
    usleep((useconds_t)ms * 1000);
    printf("%ld\n", now_ns() - start_ns);
}

UNTRACED static void print_signal(int number) {
    char line[] = {(char)('0' + number / 10), (char)('0' + number % 10), '\n'};
    if (write(STDOUT_FILENO, line, sizeof line) < 0)
        _exit(1);
}

UNTRACED static void print_status(void) {
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "Threads", 7) == 0 || (strncmp(line, "Sig", 3) == 0 && line[3] != 'Q'))
            fputs(line, stdout);
    fclose(status);
}

UNTRACED static void take_step(const char *step, long number) {
    if (strcmp(step, "work") == 0)
        work(number);
    else if (strcmp(step, "churn") == 0)
        churn(number);
    else if (strcmp(step, "nap") == 0)
        nap(number);
    else if (strcmp(step, "ready") == 0)
        printf("%d\n", getpid());
    else if (strcmp(step, "wait") == 0)
        getchar();
    else if (strcmp(step, "catch") == 0)
        signal((int)number, print_signal);
    else if (strcmp(step, "status") == 0)
        print_status();
    else if (strcmp(step, "setsid") == 0)
        setsid();
    else if (strcmp(step, "close") == 0)
        close((int)number);
    else if (strcmp(step, "raise") == 0)
        raise((int)number);
    else if (strcmp(step, "exit") == 0)
        exit((int)number);
    else if (strcmp(step, "detach") != 0)
        abort();
    else if (fork())
        exit(0);
}

int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IONBF, 0);
    for (int i = 1; i < argc; i++) {
        char step[16] = "";
        size_t length = strcspn(argv[i], "=");
        snprintf(step, sizeof step, "%.*s", (int)length, argv[i]);
        take_step(step, argv[i][length] ? strtol(argv[i] + length + 1, NULL, 10) : 0);
    }
    return 0;
}
