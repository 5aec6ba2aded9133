#include "libraw/store/control.h"

#include <linux/futex.h>

#include "libraw/config/dump_path.h"
#include "libraw/os/clock.h"
#include "libraw/os/files.h"

_Static_assert(sizeof(struct control_page) <= SHARED_PAGE_BYTES, "it must fit the smallest page");

static int map_page(struct control *control, const char *dump_path, int flags, void *at) {
    struct path path;
    int fd = kernel_open(path_join(&path, dump_path, LIVE_SUFFIX CONTROL_FILE),
                         flags | O_APPEND | O_NOFOLLOW | O_NONBLOCK);
    *control = (struct control){.is_writable = flags & O_RDWR};
    if (fd < 0)
        return fd;
    int error = flags & O_CREAT                     ? file_ensure_page(fd)
                : file_size(fd) < SHARED_PAGE_BYTES ? -ENOENT
                                                    : 0;
    if (!error)
        control->page =
            kernel_map(at, SHARED_PAGE_BYTES, PROT_READ | (control->is_writable ? PROT_WRITE : 0),
                       MAP_SHARED | (at ? MAP_FIXED : 0), fd, 0);
    struct stat status = {0};
    KERNEL(SYS_fstat, fd, &status);
    control->inode = status.st_ino;
    kernel_close(fd);
    return error ?: control->page ? 0 : -ENOMEM;
}

int control_join(struct control *control, const char *dump_path, void *at) {
    struct path folder;
    KERNEL(SYS_mkdirat, AT_FDCWD, path_join(&folder, dump_path, LIVE_SUFFIX), 0777);
    int error = map_page(control, dump_path, O_RDWR | O_CREAT, at);
    if (error == -EACCES)
        return map_page(control, dump_path, O_RDONLY, at);
    control_announce(control);
    return error;
}

void control_announce(const struct control *control) {
    if (control->page && control->is_writable)
        control->page->joins++;
    control_ring(control);
}

bool control_is_current(const struct control *control, const char *dump_path) {
    struct path path;
    struct stat status = {0};
    path_join(&path, dump_path, LIVE_SUFFIX CONTROL_FILE);
    return KERNEL(SYS_newfstatat, AT_FDCWD, path.text, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
           status.st_ino == control->inode;
}

int control_open(struct control *control, const char *dump_path) {
    return map_page(control, dump_path, O_RDWR, NULL);
}

void control_close(struct control *control) {
    kernel_unmap(control->page, SHARED_PAGE_BYTES);
    *control = (struct control){0};
}

void control_move_gate(const struct control *control) {
    control->page->gate_offset += GATE_OFFSET_STEP;
}

void control_ring(const struct control *control) {
    if (!control->page || !control->is_writable)
        return;
    control->page->doorbell++;
    if (control->page->recorder_sleeps && atomic_exchange(&control->page->recorder_sleeps, false))
        KERNEL(SYS_futex, &control->page->doorbell, FUTEX_WAKE, INT32_MAX);
}

void control_ring_from(const struct control *control, uint64_t process_key) {
    if (control->page && control->is_writable)
        control->page->callers[process_key % CALLER_BITS / 64] |= UINT64_C(1) << process_key % 64;
    control_ring(control);
}

void control_wait(const struct control *control, uint32_t seen, uint64_t timeout_ns) {
    struct timespec timeout = {(time_t)(timeout_ns / NS_PER_SECOND),
                               (long)(timeout_ns % NS_PER_SECOND)};
    control->page->recorder_sleeps = true;
    KERNEL(SYS_futex, &control->page->doorbell, FUTEX_WAIT, seen, &timeout);
    control->page->recorder_sleeps = false;
}

uint32_t control_give_order(const struct control *control, bool starts) {
    struct control_page *page = control->page;
    page->order_ns = kernel_clock_ns(CLOCK_MONOTONIC);
    uint64_t last = page->order, next;
    do
        next = (last / 2 + 1) * 2 + starts;
    while (!atomic_compare_exchange_weak(&page->order, &last, next));
    control_move_gate(control);
    control_ring(control);
    return (uint32_t)(next / 2);
}

struct control_order control_last_order(const struct control_page *page) {
    uint64_t order = page->order;
    return (struct control_order){(uint32_t)(order / 2), order % 2, page->order_ns};
}

struct control_order control_peek_order(const char *dump_path) {
    struct control control;
    struct control_order order = {0};
    if (!map_page(&control, dump_path, O_RDONLY, NULL))
        order = control_last_order(control.page);
    control_close(&control);
    return order;
}
