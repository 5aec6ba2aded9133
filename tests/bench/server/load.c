// Usage: load PORT SECONDS. Keeps the server on the loopback address busy, and prints how many
// requests it answered in a second.
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { CONNECTIONS = 4, PIPELINE = 16, KEYS = 10000, BATCHES = 256 };

struct batch {
    char text[PIPELINE * 160];
    size_t size;
};

static struct batch batches[BATCHES];
static struct sockaddr_in address = {.sin_family = AF_INET};
static _Atomic long answered;

static void die(const char *what) {
    perror(what);
    exit(1);
}

static void make_batches(void) {
    unsigned state = 1;
    for (struct batch *batch = batches; batch < batches + BATCHES; batch++) {
        for (int i = 0; i < PIPELINE; i++) {
            int kind = rand_r(&state) % 10, key = rand_r(&state) % KEYS;
            char *to = batch->text + batch->size;
            batch->size += (size_t)(kind < 3    ? sprintf(to, "SET user:%d %0100d\n", key, key)
                                    : kind == 3 ? sprintf(to, "TOP user:%d\n", key)
                                                : sprintf(to, "GET user:%d\n", key));
        }
    }
}

static void *keep_asking(void *argument) {
    int fd = socket(AF_INET, SOCK_STREAM, 0);
    if (connect(fd, (void *)&address, sizeof address) != 0)
        die("connect");
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    for (size_t turn = 0;; turn++) {
        if (write(fd, batches[turn % BATCHES].text, batches[turn % BATCHES].size) < 0)
            die("write");
        for (int left = PIPELINE; left;) {
            char replies[1 << 14];
            ssize_t size = read(fd, replies, sizeof replies);
            if (size <= 0)
                die("read");
            for (char *at = replies; (at = memchr(at, '\n', (size_t)(replies + size - at))); at++)
                left--;
        }
        answered += PIPELINE;
    }
    return argument;
}

static double now_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
    if (argc != 3)
        return fputs("usage: load PORT SECONDS\n", stderr), 2;
    address.sin_port = htons((uint16_t)strtol(argv[1], NULL, 10));
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
    make_batches();
    double start = now_seconds();
    for (int i = 0; i < CONNECTIONS; i++)
        if (pthread_create(&(pthread_t){0}, NULL, keep_asking, NULL) != 0)
            die("pthread_create");
    usleep((useconds_t)(strtod(argv[2], NULL) * 1e6));
    printf("%.0f\n", (double)answered / (now_seconds() - start));
    return 0;
}
