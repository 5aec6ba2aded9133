// openat2 can do this, but only since Linux 5.6.
#include "libfmt/symbols/sysroot.h"

#include <limits.h>
#include <unistd.h>

#include "libraw/base/memory.h"

enum { MAX_LINKS = 40 }; // as in the kernel

char *sysroot_resolve(const char *root, const char *path) {
    AUTO_FREE char *pending = copy_text(path);
    char *resolved = copy_text(root);
    size_t root_length = strlen(root);
    int links = 0;
    for (const char *name = pending; *(name += strspn(name, "/"));) {
        size_t length = strcspn(name, "/");
        const char *rest = name + length;
        if (length <= 2 && strspn(name, ".") == length) {
            char *slash = strrchr(resolved + root_length, '/');
            if (length == 2 && slash)
                *slash = '\0';
            name = rest;
            continue;
        }
        char *longer = format_text("%s/%.*s", resolved, (int)length, name), target[PATH_MAX];
        ssize_t target_length = readlink(longer, target, sizeof target);
        if (target_length <= 0) {
            free(resolved);
            resolved = longer;
            name = rest;
            continue;
        }
        free(longer);
        if (++links > MAX_LINKS) {
            free(resolved);
            return NULL;
        }
        if (*target == '/')
            resolved[root_length] = '\0';
        char *expanded = format_text("%.*s%s", (int)target_length, target, rest);
        free(pending);
        name = pending = expanded;
    }
    return resolved;
}
