#include "cli/flags/plain_path.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libfmt/text/text.h"
#include "libraw/base/files.h"

static bool is_plain(const char *path) {
    for (const char *at = path; *at; at++)
        if (isascii(*at) && !isalnum((unsigned char)*at) && !strchr("/._-+", *at))
            return false;
    return *path == '/';
}

// What the link leads to goes into the user's programs, so nobody else may be able to change it.
static bool make_own_folder(const char *folder) {
    struct stat status;
    mkdir(folder, 0755);
    return lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid() &&
           !(status.st_mode & (S_IWGRP | S_IWOTH));
}

// The name follows from the target, so builds that ask at the same time agree.
static char *link_in(const char *parent, const char *folder_name, const char *target) {
    if (!is_plain(parent))
        return NULL;
    mkdir(parent, 0700);
    AUTO_FREE char *folder = format_text("%s/%s", parent, folder_name);
    char *link = format_text("%s/%016" PRIx64 "-%s", folder, hash_of(target, strlen(target)),
                             path_name(target));
    if (make_own_folder(folder) && (symlink(target, link) == 0 || errno == EEXIST) &&
        is_same_file(link, target))
        return link;
    free(link);
    return NULL;
}

char *plain_path_to(const char *path, struct messages *messages) {
    if (is_plain(path))
        return copy_text(path);
    AUTO_FREE char *home_cache = format_text("%s/.cache", getenv("HOME") ?: "~");
    AUTO_FREE char *users_folder = format_text("fprof-%u", geteuid());
    char *link = link_in(getenv("XDG_CACHE_HOME") ?: "", "fprof", path)
                     ?: link_in(home_cache, "fprof", path) ?: link_in("/var/tmp", users_folder, path);
    if (!link)
        fail(messages,
             "the path %s cannot stand in compiler flags, and there is no folder for a link to it; "
             "set XDG_CACHE_HOME to one with no spaces or punctuation in its path",
             path);
    return link;
}
