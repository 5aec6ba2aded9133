// Uses of fprof.h. The argument names the one to run, which is the outermost traced call.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fprof.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define UNTRACED __attribute__((no_instrument_function))
#define EXPECT(condition) ((condition) ? (void)0 : abort())

enum { NAP_US = 100000, MANY = 100000 };

static void leaf(void) {}
static void unseen(void) {}

UNTRACED static long now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void inner(void) {
    FPROF_SCOPE("step");
    leaf();
}

void nested(void) {
    fprof_begin("phase");
    for (int i = 0; i < MANY; i++)
        inner();
    fprof_end();
    leaf();
}

static void start_timer(void) {
    fprof_begin("timer");
}

static void stop_timer(void) {
    fprof_end();
}

void across_functions(void) {
    for (int i = 0; i < MANY; i++) {
        start_timer();
        leaf();
        stop_timer();
        leaf();
    }
}

void built_names(void) {
    char name[2000];
    for (int i = 0; i < 2 * 5000; i++) {
        snprintf(name, sizeof name, "request %d", i / 2);
        FPROF_SCOPE(name);
        name[0] = '?';
    }
}

void limits(void) {
    char text[2000] = "", keys[FPROF_MAX_ARGS + 1][4];
    struct fprof_arg args[FPROF_MAX_ARGS + 1];
    for (size_t i = 0; i + 2 < sizeof text; i += 2)
        memcpy(text + i, "\u00e9", 3);
    for (int i = 0; i <= FPROF_MAX_ARGS; i++) {
        snprintf(keys[i], sizeof keys[i], "%d", i);
        args[i] = fprof_text(keys[i], text);
    }
    for (int i = 0; i < 10; i++) {
        FPROF_SCOPE_WITH(text, text, args, FPROF_MAX_ARGS + 1);
    }
}

void deep_spans(void) {
    for (int i = 0; i < 600; i++)
        fprof_begin("s");
    for (int i = 0; i < MANY; i++)
        leaf();
    for (int i = 0; i < 600; i++)
        fprof_end();
    leaf();
}

void misuse(void) {
    fprof_end();
    fprof_end();
    fprof_begin(NULL);
    fprof_end();
    fprof_instant(NULL, FPROF_THREAD);
    fprof_counter("counter", NULL, 1);
    fprof_instant_with(NULL, "instant", FPROF_THREAD, NULL, 3);
    fprof_set_process_name(NULL);
    fprof_set_thread_name(NULL);
    fprof_set_metadata("key", NULL);
    EXPECT(!fprof_open(NULL));
    fprof_counter("counter", "series", NAN);
    fprof_counter("counter", "series", INFINITY);
    fprof_counter("counter", "series", -INFINITY);
    fprof_instant("instant", (enum fprof_scope)9);
    fprof_set_track(-1, 0);
    fprof_async_end("never begun", 1);
    leaf();
    fprof_begin("never ended");
}

static pthread_barrier_t turn;

static void waiting(void) {
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
    leaf();
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
    unseen();
}

static void *worker(void *unused) {
    FPROF_SCOPE("job");
    waiting();
    return unused;
}

// Starts paused. Prints for how long at most recording was on.
void start_and_stop(void) {
    pthread_t thread;
    pthread_barrier_init(&turn, NULL, 2);
    EXPECT(!fprof_is_active());
    pthread_create(&thread, NULL, worker, NULL);
    pthread_barrier_wait(&turn);
    usleep(NAP_US);
    long start_ns = now_ns();
    fprof_start();
    fprof_start();
    EXPECT(fprof_is_active());
    usleep(NAP_US);
    pthread_barrier_wait(&turn);
    pthread_barrier_wait(&turn);
    fprof_stop();
    printf("%ld\n", now_ns() - start_ns);
    EXPECT(!fprof_is_active());
    usleep(NAP_US);
    fprof_instant("unseen", FPROF_THREAD);
    pthread_barrier_wait(&turn);
    pthread_join(thread, NULL);
}

static void interrupted(void) {
    FPROF_SCOPE("across");
    usleep(1000);
    fprof_stop();
    fprof_start();
    usleep(5000);
}

static void stop_or_start(bool stops) {
    FPROF_SCOPE("either");
    (stops ? fprof_stop : fprof_start)();
    usleep(stops ? 0 : NAP_US);
}

// Only the first call of stop_or_start is recorded; the second takes its place while paused.
void lengths_across_pauses(void) {
    interrupted();
    stop_or_start(true);
    stop_or_start(false);
}

static _Atomic bool is_done;

static void *spin(void *unused) {
    while (!is_done)
        inner();
    return unused;
}

void flicker(void) {
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        pthread_create(&threads[i], NULL, spin, NULL);
    for (int i = 0; i < 3000; i++) {
        fprof_stop();
        unseen();
        fprof_start();
        leaf();
    }
    is_done = true;
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
}

void dumps(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, spin, NULL);
    fprof_set_metadata("suite", "sorting");
    for (int i = 1; i <= 20; i++) {
        char path[16];
        snprintf(path, sizeof path, "dump%d", i);
        {
            FPROF_DUMP(path);
            for (int calls = 0; calls < i; calls++)
                leaf();
        }
        EXPECT(!fprof_is_active());
        unseen();
    }
    is_done = true;
    pthread_join(thread, NULL);
}

void reopen(void) {
    EXPECT(!fprof_open("missing/dump") && !fprof_is_active());
    unseen();
    EXPECT(fprof_open("dump") && fprof_open("dump"));
    leaf();
    if (!fork()) {
        leaf();
        exit(0);
    }
    wait(NULL);
    fprof_close();
    fprof_close();
    fprof_start();
    unseen();
}

UNTRACED static void print_usage(void) {
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        if (strncmp(line, "VmSize:", 7) == 0)
            printf("%ld\n", strtol(line + 7, NULL, 10));
    fclose(status);
}

void many_dumps(void) {
    for (int i = 1; i <= 300; i++) {
        FPROF_DUMP("dump");
        leaf();
        if (i % 150 == 0)
            print_usage();
    }
}

void flush(void) {
    pthread_t thread;
    pthread_barrier_init(&turn, NULL, 2);
    pthread_create(&thread, NULL, worker, NULL);
    for (int i = 0; i < 3; i++)
        pthread_barrier_wait(&turn);
    leaf();
    fprof_flush();
    printf("%d\n", getpid());
    getchar();
    pthread_barrier_wait(&turn);
    pthread_join(thread, NULL);
}

void killed(void) {
    fprof_set_process_name("victim");
    fprof_set_thread_name("hand");
    fprof_set_metadata("key", "value");
    FPROF_SCOPE("open");
    fprof_instant("last words", FPROF_THREAD);
    raise(SIGKILL);
}

static volatile sig_atomic_t alarms;

// NOLINTBEGIN(bugprone-signal-handler,cert-sig30-c): fprof.h allows it
static void on_alarm(int number) {
    (void)number;
    FPROF_SCOPE("handling");
    fprof_counter("alarms", "count", ++alarms);
}
// NOLINTEND(bugprone-signal-handler,cert-sig30-c)

void in_handlers(void) {
    long steps = 0;
    signal(SIGALRM, on_alarm);
    setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
    for (; alarms < 500; steps++)
        inner();
    signal(SIGALRM, SIG_IGN);
    printf("%ld %d\n", steps, alarms);
}

UNTRACED int main(int argc, char **argv) {
    setvbuf(stdout, NULL, _IONBF, 0);
    ((void (*)(void))dlsym(RTLD_DEFAULT, argv[argc - 1]))();
    return 0;
}
