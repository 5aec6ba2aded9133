#pragma once

#include <stdbool.h>
#include <sys/stat.h>

// Whether both paths exist, and lead to one file.
static inline bool is_same_file(const char *path, const char *other) {
    struct stat a, b;
    return stat(path, &a) == 0 && stat(other, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}
