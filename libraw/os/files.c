#include "libraw/os/files.h"

#include <dirent.h>
#include <linux/btrfs.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/statfs.h>
#include <time.h>

enum { HIGH_DESCRIPTOR = 1000 }; // out of the program's way, yet below FD_SETSIZE

static const uint8_t zeros[SHARED_PAGE_BYTES];

int place_open(const struct file_place *place, int flags) {
    return (int)KERNEL(SYS_openat, place->at, place->path.text,
                       flags | O_CLOEXEC | O_NOCTTY | O_NOFOLLOW | O_NONBLOCK, 0666);
}

int place_remove(const struct file_place *place) {
    return (int)KERNEL(SYS_unlinkat, place->at, place->path.text, 0);
}

struct held_file hold_file(int fd, struct stat *status) {
    uint64_t limit = kernel_limit(RLIMIT_NOFILE);
    int high = (int)KERNEL(SYS_fcntl, fd, F_DUPFD_CLOEXEC,
                           limit > HIGH_DESCRIPTOR + 16 ? HIGH_DESCRIPTOR : limit - limit / 8);
    if (high >= 0) {
        kernel_close(fd);
        fd = high;
    }
    *status = (struct stat){0};
    KERNEL(SYS_fstat, fd, status);
    return (struct held_file){fd, status->st_dev, status->st_ino};
}

bool held_file_check(const struct held_file *file, struct stat *status) {
    *status = (struct stat){0};
    return file->inode && KERNEL(SYS_fstat, file->fd, status) == 0 && held_file_is(file, status);
}

void held_file_close(struct held_file *file) {
    struct stat status;
    if (held_file_check(file, &status))
        kernel_close(file->fd);
    *file = (struct held_file){0};
}

uint64_t file_size(int fd) {
    struct stat status = {0};
    KERNEL(SYS_fstat, fd, &status);
    return S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
}

int folder_list(int at, const char *path, name_visitor *visit, void *context) {
    int folder = (int)KERNEL(SYS_openat, at, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0)
        return folder;
    _Alignas(struct dirent64) char listing[2048] = "";
    long size = 0;
    for (bool goes_on = true;
         goes_on && (size = KERNEL(SYS_getdents64, folder, listing, sizeof listing)) > 0;) {
        const struct dirent64 *entry;
        for (long offset = 0; goes_on && offset < size; offset += entry->d_reclen) {
            entry = (const void *)(listing + offset);
            goes_on = entry->d_name[0] == '.' || visit(context, entry->d_name);
        }
    }
    kernel_close(folder);
    return size < 0 ? (int)size : 0;
}

static uint32_t file_system_of(int fd) {
    struct statfs facts = {0};
    KERNEL(SYS_fstatfs, fd, &facts);
    return (uint32_t)facts.f_type;
}

bool file_is_on_overlay(int fd) {
    return file_system_of(fd) == OVERLAYFS_SUPER_MAGIC;
}

// btrfs needs new space each time a page is written again, unless told not to copy on write. An
// overlay may lie on btrfs, and passes the flag on.
int file_prepare_for_mapping(int fd) {
    uint32_t system = file_system_of(fd);
    // A page also needs room for metadata, which is not kept apart on a btrfs made with --mixed.
    struct btrfs_ioctl_feature_flags features = {0};
    if (system == BTRFS_SUPER_MAGIC)
        KERNEL(SYS_ioctl, fd, BTRFS_IOC_GET_FEATURES, &features);
    if (features.incompat_flags & BTRFS_FEATURE_INCOMPAT_MIXED_GROUPS)
        return -EOPNOTSUPP;
    int flags = 0;
    if ((system == BTRFS_SUPER_MAGIC || system == OVERLAYFS_SUPER_MAGIC) &&
        KERNEL(SYS_ioctl, fd, FS_IOC_GETFLAGS, &flags) == 0) {
        flags = (flags | FS_NOCOW_FL) & ~(FS_COMPR_FL | FS_NOCOMP_FL);
        KERNEL(SYS_ioctl, fd, FS_IOC_SETFLAGS, &flags);
    }
    return 0;
}

int file_reserve(int fd, uint64_t offset, size_t size) {
    if (offset + size > kernel_limit(RLIMIT_FSIZE))
        return -EFBIG;
    long result = KERNEL(SYS_fallocate, fd, 0, offset, size);
    if (result != -EOPNOTSUPP)
        return (int)result;
    for (size_t done = 0; done < size; done += sizeof zeros)
        if (KERNEL(SYS_pwrite64, fd, zeros, sizeof zeros, offset + done) != sizeof zeros)
            return -ENOSPC;
    return 0;
}

int file_ensure_page(int fd) {
    if (file_size(fd) >= sizeof zeros)
        return 0;
    if (kernel_limit(RLIMIT_FSIZE) < 2 * sizeof zeros)
        return -EFBIG;
    int error = file_prepare_for_mapping(fd);
    if (error)
        return error;
    long result = KERNEL(SYS_fallocate, fd, 0, 0, sizeof zeros);
    if (result != -EOPNOTSUPP)
        return (int)result;
    // Appended, so that a second creator cannot wipe a page that is already in use.
    long written = KERNEL(SYS_write, fd, zeros, sizeof zeros);
    return written < 0 ? (int)written : file_size(fd) >= sizeof zeros ? 0 : -ENOSPC;
}

void pause_briefly(void) {
    KERNEL(SYS_nanosleep, &(struct timespec){.tv_nsec = 1000000});
}
