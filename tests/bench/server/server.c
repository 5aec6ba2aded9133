// Usage: server WORKERS. Prints the port and the daemon's pid, and returns. SIGTERM ends the
// daemon.
#define _GNU_SOURCE
#include "server.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_WORKERS = 64, BUFFER_BYTES = 1 << 15 };

static void die(const char *what) {
    perror(what);
    exit(1);
}

// Answers the whole lines, and returns how many bytes that took.
static size_t answer_lines(int fd, char *input, size_t size) {
    char output[BUFFER_BYTES];
    size_t used = 0, filled = 0;
    for (char *end; (end = memchr(input + used, '\n', size - used));) {
        *end = '\0';
        filled += handle_request(input + used, output + filled);
        used = (size_t)(end + 1 - input);
        if (filled + MAX_REPLY > sizeof output || !memchr(input + used, '\n', size - used)) {
            send(fd, output, filled, MSG_NOSIGNAL);
            filled = 0;
        }
    }
    return used;
}

static void *serve_connection(void *argument) {
    int fd = (int)(intptr_t)argument;
    char input[BUFFER_BYTES];
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    size_t size = 0;
    for (ssize_t got; (got = read(fd, input + size, sizeof input - size)) > 0;) {
        size += (size_t)got;
        size_t used = answer_lines(fd, input, size);
        size -= used;
        memmove(input, input + used, size);
    }
    close(fd);
    return NULL;
}

static void run_worker(int listener) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    store_start();
    for (int fd; (fd = accept(listener, NULL, NULL)) >= 0;) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, serve_connection, (void *)(intptr_t)fd) != 0)
            die("pthread_create");
        pthread_detach(thread);
    }
    die("accept");
}

static void run_master(int listener, long count) {
    pid_t workers[MAX_WORKERS];
    for (long i = 0; i < count; i++)
        if ((workers[i] = fork()) == 0)
            run_worker(listener);
    sigset_t term;
    sigemptyset(&term);
    sigaddset(&term, SIGTERM);
    sigprocmask(SIG_BLOCK, &term, NULL);
    sigwait(&term, &(int){0});
    for (long i = 0; i < count; i++)
        if (workers[i] > 0 && kill(workers[i], SIGTERM) == 0)
            waitpid(workers[i], NULL, 0);
}

int main(int argc, char **argv) {
    long workers = argc == 2 ? strtol(argv[1], NULL, 10) : 0;
    if (workers < 1 || workers > MAX_WORKERS)
        return fputs("usage: server WORKERS\n", stderr), 2;
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(listener, (void *)&address, sizeof address) != 0 || listen(listener, 128) != 0 ||
        getsockname(listener, (void *)&address, &(socklen_t){sizeof address}) != 0)
        die("listen");
    pid_t daemon = fork();
    if (daemon < 0)
        die("fork");
    if (daemon)
        return printf("%d %d\n", ntohs(address.sin_port), daemon) < 0;
    if (setsid() < 0 || chdir("/") != 0 || !freopen("/dev/null", "w", stdout))
        die("detach");
    run_master(listener, workers);
    return 0;
}
