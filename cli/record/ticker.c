#include "cli/record/ticker.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "libraw/os/files.h"
#include "libraw/os/portable.h"

// A tick counts as starved when it is this much later than the usual delays of a scheduler.
enum { LATE_TICKS = 4, LATE_NS = 1000000 };

struct ticker_file {
    struct ticker_page page;
    // On a line that the hooks do not read.
    _Alignas(64) _Atomic uint64_t last_ns, starved_ns;
};

static uint64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return timespec_ns(now);
}

static void tick(struct ticker_file *file) {
    uint64_t ns = now_ns(), gap_ns = ns - file->last_ns;
    file->page.ticks = file->page.clock_source == CLOCK_SOURCE_COUNTER ? counter_read() : ns;
    file->last_ns = ns;
    if (gap_ns > (uint64_t)LATE_TICKS * file->page.tick_ns + LATE_NS)
        file->starved_ns += gap_ns;
}

static void withdraw(struct ticker *ticker, bool has_failed) {
    tick(ticker->file);
    ticker->file->page.has_failed = has_failed;
    ticker->file->page.ticks = TICKER_STOPPED;
    unlink(ticker->path.text);
    ticker->pid = 0;
}

__attribute__((noreturn)) static void keep_ticking(struct ticker *ticker, pid_t parent) {
    uint64_t tick_ns = ticker->file->page.tick_ns;
    prctl(PR_SET_NAME, "fprof-ticker");
    prctl(PR_SET_TIMERSLACK, 1);
    // It ticks on while the job is suspended: the program may be the first to wake.
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    close_from(0);
    while (getppid() == parent) {
        tick(ticker->file);
        nanosleep(
            &(struct timespec){(time_t)(tick_ns / NS_PER_SECOND), (long)(tick_ns % NS_PER_SECOND)},
            NULL);
    }
    withdraw(ticker, true);
    _exit(0);
}

static struct ticker_file *create_file(const char *path, enum clock_source source) {
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (fd < 0)
        return NULL;
    struct ticker_file first = {.page.clock_source = source, .last_ns = now_ns()};
    void *file =
        file_prepare_for_mapping(fd) == 0 && write(fd, &first, sizeof first) == sizeof first
            ? mmap(NULL, sizeof first, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
            : MAP_FAILED;
    close(fd);
    if (file == MAP_FAILED)
        unlink(path);
    return file == MAP_FAILED ? NULL : file;
}

bool ticker_start(struct ticker *ticker, const char *dump_path, uint64_t tick_ns,
                  enum clock_source source) {
    mkdir(path_join(&ticker->path, dump_path, LIVE_SUFFIX), 0777);
    if (!(ticker->file =
              create_file(path_join(&ticker->path, dump_path, LIVE_SUFFIX TICKER_FILE), source)))
        return false;
    ticker->file->page.tick_ns = (uint32_t)tick_ns;
    tick(ticker->file);
    pid_t parent = getpid();
    if ((ticker->pid = fork()) == 0)
        keep_ticking(ticker, parent);
    if (ticker->pid < 0)
        withdraw(ticker, true);
    return ticker->pid > 0;
}

static void end_ticker(struct ticker *ticker, bool has_failed) {
    kill(ticker->pid, SIGKILL);
    waitpid(ticker->pid, NULL, 0);
    withdraw(ticker, has_failed);
}

void ticker_check(struct ticker *ticker) {
    siginfo_t change = {0};
    if (!ticker->pid)
        return;
    if (waitid(P_PID, (id_t)ticker->pid, &change, WEXITED | WSTOPPED | WNOHANG | WNOWAIT) != 0)
        withdraw(ticker, true); // it has been reaped already
    else if (change.si_pid)
        end_ticker(ticker, true);
}

uint64_t ticker_stop(struct ticker *ticker) {
    if (ticker->pid)
        end_ticker(ticker, false);
    return ticker->file ? ticker->file->starved_ns : 0;
}
