#include "libraw/runtime/output/snapshot_helper.h"

#include <sched.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "libraw/os/portable.h"
#include "libraw/runtime/support/warning.h"
#include "libraw/runtime/syscalls/seccomp.h"
#include "libraw/store/dump_file.h"

// Copying this much takes about as long as starting a helper.
enum { MAX_INLINE_BYTES = 256 << 10 };

enum { HELPER_FLAGS = CLONE_VM | CLONE_SETTLS };

struct helper {
    _Alignas(64) uint8_t stack[64 << 10];
    uint8_t thread_storage[8 << 10]; // for a stack protector: the caller's may be gone
    struct snapshot snapshot;
    struct helper *next;
    int pid;
};

static struct helper *_Atomic helpers;

// glibc's clone, under the name that the runtime does not wrap.
// Weak, since the library must also load under other C libraries.
__attribute__((weak)) int __clone(int (*function)(void *), void *stack, int flags, void *argument,
                                  ...);

void warn_of_snapshot(const char *target, const char *cause) {
    WARN("cannot save the snapshot ", target, ": ", cause);
}

static bool uses_descriptor(const struct snapshot *snapshot, int fd) {
    for (size_t i = 0; i < snapshot->part_count; i++)
        if (snapshot->parts[i].fd == fd)
            return true;
    return fd == snapshot->fd || fd == STDERR_FILENO;
}

// Whoever is at the other end of a pipe or socket must notice when the program closes it.
static void close_other_descriptors(const struct snapshot *snapshot) {
    int highest = snapshot->fd > STDERR_FILENO ? snapshot->fd : STDERR_FILENO;
    for (size_t i = 0; i < snapshot->part_count; i++)
        highest = snapshot->parts[i].fd > highest ? snapshot->parts[i].fd : highest;
    for (int fd = 0; fd < highest; fd++)
        if (!uses_descriptor(snapshot, fd))
            kernel_close(fd);
    close_from(highest + 1);
}

static int help(void *argument) {
    struct snapshot *snapshot = argument;
    KERNEL(SYS_prctl, PR_SET_NAME, "fprof-snapshot");
    close_other_descriptors(snapshot);
    int error = snapshot_finish(snapshot);
    if (error)
        warn_of_snapshot(snapshot->target.text, dump_error_text(error));
    return 0;
}

static void add_helper(struct helper *helper) {
    helper->next = helpers;
    while (!atomic_compare_exchange_weak(&helpers, &helper->next, helper)) {
    }
}

// A forked child finds its parent's helpers in the list, and is told that they are not its own.
static void reap_helpers(unsigned options) {
    for (struct helper *helper = atomic_exchange(&helpers, NULL), *next; helper; helper = next) {
        next = helper->next;
        long result = KERNEL(SYS_wait4, helper->pid, NULL, __WCLONE | options, NULL);
        if (result > 0 || result == -ECHILD)
            kernel_unmap(helper, sizeof *helper);
        else
            add_helper(helper);
    }
}

// valgrind ends a program that asks for such a process.
static bool is_under_valgrind(void) {
    for (const char *at = setting("LD_PRELOAD"); at && (at = strchr(at, '/')); at++)
        if (strncmp(at, "/vgpreload_", strlen("/vgpreload_")) == 0)
            return true;
    return false;
}

// The call goes past the guard that the runtime's other system calls have.
static bool may_start_helper(void) {
    return __clone && !is_under_valgrind() &&
           seccomp_verdict(SYS_clone, (const long[6]){HELPER_FLAGS}) == 0;
}

static bool start_helper(const struct snapshot *snapshot) {
    struct helper *helper = !may_start_helper() ? NULL : kernel_allocate(sizeof *helper);
    if (!helper)
        return false;
    helper->snapshot = *snapshot;
    helper->pid =
        __clone(help, helper->stack + sizeof helper->stack, HELPER_FLAGS, &helper->snapshot, NULL,
                helper->thread_storage + sizeof helper->thread_storage / 2, NULL);
    if (helper->pid < 0) {
        kernel_unmap(helper, sizeof *helper);
        return false;
    }
    add_helper(helper);
    return true;
}

int snapshot_finish_soon(struct snapshot *snapshot) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < snapshot->part_count; i++)
        bytes += snapshot->parts[i].size;
    reap_helpers(WNOHANG);
    if (bytes <= MAX_INLINE_BYTES || !start_helper(snapshot))
        return snapshot_finish(snapshot);
    snapshot_leave(snapshot);
    return 0;
}

void snapshot_helpers_wait(void) {
    reap_helpers(0);
}

bool has_snapshot_helpers(void) {
    return helpers != NULL;
}
