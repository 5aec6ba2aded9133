// Files and folders, as code inside someone else's process must handle them. A failure is a
// negative errno.
#pragma once

#include <stdbool.h>
#include <sys/stat.h>

#include "libraw/os/kernel.h"
#include "libraw/os/path.h"

// A path, and the folder that a relative one starts from.
struct file_place {
    int at;
    struct path path;
};

// Follows no symbolic link at the end of the path, and never waits for a pipe.
int place_open(const struct file_place *place, int flags);

int place_remove(const struct file_place *place);

// A descriptor that stays open. The program may close or reuse it, so it is checked before each
// use. All zero means none.
struct held_file {
    int fd;
    uint64_t device, inode;
};

// Moves the descriptor out of the program's way, and fills in `status`.
struct held_file hold_file(int fd, struct stat *status);

// Returns whether the descriptor is still the file's, and if so fills in `status`.
bool held_file_check(const struct held_file *file, struct stat *status);

void held_file_close(struct held_file *file);

static inline bool held_file_is(const struct held_file *file, const struct stat *status) {
    return file->inode && status->st_dev == file->device && status->st_ino == file->inode;
}

// Returns 0 on failure.
uint64_t file_size(int fd);

// Returns whether to go on.
typedef bool name_visitor(void *context, const char *name);

// Leaves out the names that start with a dot.
int folder_list(int at, const char *path, name_visitor *visit, void *context);

// Whether the file is on overlayfs, where a mapping does not keep its flock alive.
bool file_is_on_overlay(int fd);

// A mapped page with no disk space behind it raises SIGBUS when the disk is full. So a file that
// will be mapped is prepared while it is empty, and then grows by file_reserve. If either fails, it
// must not be mapped.
int file_prepare_for_mapping(int fd);
int file_reserve(int fd, uint64_t offset, size_t size);

enum { SHARED_PAGE_BYTES = 4096 };

// Makes sure that a file which is open for appending holds a page, of zeros if it is new. Any
// number of processes may do so at once.
int file_ensure_page(int fd);

// Gives another process a millisecond to finish a step.
void pause_briefly(void);
