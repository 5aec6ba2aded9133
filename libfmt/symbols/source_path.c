#include "libfmt/symbols/source_path.h"

#include "libraw/base/files.h"
#include "libraw/base/memory.h"

// -ffile-prefix-map=/top=. makes the directory ./obj, and /top/src/a.c becomes ./src/a.c.
static bool starts_at_root(const char *file, const char *directory) {
    size_t root = strcspn(directory, "/");
    return *file == '/' || (strncmp(file, directory, root) == 0 && file[root] == '/');
}

// Goes by the text alone, since the source may be on another machine.
static char *without_dots(const char *path) {
    AUTO_FREE char *copy = copy_text(path);
    char *plain = allocate_zeroed(strlen(path) + 2, 1), *start = plain, *end = plain;
    size_t depth = 0; // of the components that ".." may take back
    if (*path == '/')
        *end++ = *start++ = '/';
    for (char *rest = copy, *component; (component = strsep(&rest, "/"));) {
        bool is_up = strcmp(component, "..") == 0;
        if (is_up && depth) {
            end = memrchr(start, '/', (size_t)(end - start)) ?: start;
            depth--;
        } else if (*component && strcmp(component, ".") != 0) {
            end = stpcpy(stpcpy(end, end > start ? "/" : ""), component);
            depth += !is_up;
        }
    }
    *end = '\0';
    return plain;
}

char *source_path(const char *directory, const char *file) {
    AUTO_FREE char *path = !directory || !*directory || starts_at_root(file, directory)
                               ? copy_text(file)
                               : format_text("%s/%s", directory, file);
    AUTO_FREE char *plain = without_dots(path);
    // After a symbolic link, ".." is not what it seems.
    bool is_misled = *path == '/' && strstr(path, "/../") && !is_same_file(plain, path);
    return (is_misled ? realpath(path, NULL) : NULL) ?: copy_text(plain);
}
