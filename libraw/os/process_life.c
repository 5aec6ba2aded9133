#include "libraw/os/process_life.h"

#include <string.h>

#include "libraw/os/files.h"

// Of /proc/PID/stat.
enum { STATE_FIELD = 3, THREADS_FIELD = 20, START_FIELD = 22, STACK_FIELD = 28 };

struct process_status {
    struct process_fingerprint fingerprint;
    bool has_ended; // and waits for its parent
};

static const char *find_field(const char *line, int number) {
    const char *at = strrchr(line, ')'); // the name before it may hold spaces
    for (int field = 2; at && field < number; field++)
        at = strchr(at + 1, ' ');
    return at ? at + 1 : "";
}

static uint64_t number_field(const char *line, int number) {
    const char *text = find_field(line, number);
    return take_decimal(&text);
}

// Others can see a fingerprint, so it must give away only a few bits of an address. Never 0.
static uint64_t image_of(uint64_t stack_address) {
    return 1 + (stack_address * UINT64_C(0x9e3779b97f4a7c15) >> 52);
}

static bool read_status(const char *folder, struct process_status *status) {
    char line[1024] = "";
    struct path path;
    path_join(&path, path_join(&path, "/proc/", folder), "/stat");
    if (!kernel_read_file(path.text, line, sizeof line))
        return false;
    const char *pid = line;
    uint64_t stack_address = number_field(line, STACK_FIELD); // 0 for another user's process
    status->fingerprint = (struct process_fingerprint){
        .pid = take_decimal(&pid),
        .start_ticks = number_field(line, START_FIELD),
        .image = stack_address ? image_of(stack_address) : 0,
    };
    // A process whose first thread has ended shows as a zombie while the others run.
    status->has_ended =
        *find_field(line, STATE_FIELD) == 'Z' && number_field(line, THREADS_FIELD) <= 1;
    return true;
}

static uint64_t inode_of(const char *path) {
    struct stat status = {0};
    KERNEL(SYS_newfstatat, AT_FDCWD, path, &status, 0);
    return status.st_ino;
}

uint64_t boot_fingerprint(void) {
    char text[40] = "";
    uint32_t hash = 0;
    size_t length = kernel_read_file("/proc/sys/kernel/random/boot_id", text, sizeof text);
    for (size_t i = 0; i < length; i++)
        hash = hash * 31 + (uint8_t)text[i];
    return hash;
}

// Returns whether /proc numbers processes as this one does.
static bool take_own_fingerprint(struct process_fingerprint *self) {
    struct process_status status = {0};
    read_status("self", &status);
    *self = status.fingerprint;
    self->pid = (uint64_t)KERNEL(SYS_getpid);
    self->space =
        (uint32_t)(inode_of("/proc/self/ns/pid") + 65599 * inode_of("/proc/self/ns/time"));
    self->boot = boot_fingerprint();
    return status.fingerprint.pid == self->pid;
}

void fingerprint_self(struct process_fingerprint *self) {
    take_own_fingerprint(self);
}

static bool is_the_process(const struct process_status *status,
                           const struct process_fingerprint *wanted) {
    const struct process_fingerprint *found = &status->fingerprint;
    return !status->has_ended && found->start_ticks == wanted->start_ticks &&
           (!found->image || !wanted->image || found->image == wanted->image);
}

struct search {
    const struct process_fingerprint *wanted;
    bool is_found;
};

// Its pid in its own namespace, which ends the line "NSpid:", or 0 if /proc does not tell.
static uint64_t innermost_pid(const char *folder) {
    char text[2048] = "";
    struct path path;
    path_join(&path, path_join(&path, "/proc/", folder), "/status");
    kernel_read_file(path.text, text, sizeof text);
    for (const char *line = text, *end; (end = strchr(line, '\n')); line = end + 1) {
        if (strncmp(line, "NSpid:", strlen("NSpid:")) != 0)
            continue;
        while (end[-1] >= '0' && end[-1] <= '9')
            end--;
        return take_decimal(&end);
    }
    return 0;
}

// The start alone would also fit a kernel thread, or another user's process, of the same tick.
static bool look_at_process(void *context, const char *name) {
    struct search *search = context;
    struct process_status status;
    search->is_found = *name >= '0' && *name <= '9' && read_status(name, &status) &&
                       is_the_process(&status, search->wanted) &&
                       (innermost_pid(name) ?: search->wanted->pid) == search->wanted->pid;
    return !search->is_found;
}

static bool pid_exists(uint64_t pid) {
    return pid && pid <= INT32_MAX && KERNEL(SYS_kill, pid, 0) != -ESRCH;
}

enum life process_life(const struct process_fingerprint *other) {
    struct process_fingerprint self;
    bool is_proc_ours = take_own_fingerprint(&self);
    if (other->boot && self.boot && other->boot != self.boot)
        return LIFE_UNKNOWN;
    if (!other->start_ticks || !self.start_ticks) // one of the two has no /proc, as after chroot
        return pid_exists(other->pid) ? LIFE_GOES_ON : LIFE_UNKNOWN;
    if (other->space && other->space != self.space) {
        // A process in a namespace inside ours is in sight, under another number.
        struct search search = {.wanted = other};
        folder_list(AT_FDCWD, "/proc", look_at_process, &search);
        return search.is_found ? LIFE_GOES_ON : LIFE_UNKNOWN;
    }
    char name[DECIMAL_BYTES];
    struct process_status status;
    if (is_proc_ours && read_status(decimal_text(name, other->pid), &status))
        return is_the_process(&status, other) ? LIFE_GOES_ON : LIFE_ENDED;
    return pid_exists(other->pid) ? LIFE_GOES_ON : LIFE_ENDED; // /proc may hide other users
}
