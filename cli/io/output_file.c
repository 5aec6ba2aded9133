#include "cli/io/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libraw/base/files.h"

static char temporary_path[PATH_MAX];
static volatile sig_atomic_t has_temporary, pipe_is_closed;

void temporary_remove(void) {
    if (has_temporary)
        unlink(temporary_path);
    has_temporary = false;
}

static void on_fatal_signal(int number) {
    temporary_remove();
    signal(number, SIG_DFL);
    raise(number);
}

// A handler rather than SIG_IGN, which a viewer would inherit. The write then fails.
static void on_failed_write(int number) {
    pipe_is_closed |= number == SIGPIPE;
}

FILE *temporary_create(const char *prefix, const char **path) {
    static const int fatal[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        if (signal(fatal[i], on_fatal_signal) == SIG_IGN)
            signal(fatal[i], SIG_IGN);
    snprintf(temporary_path, sizeof temporary_path, "%sXXXXXX", prefix);
    int fd = mkostemp(temporary_path, O_CLOEXEC);
    has_temporary = fd >= 0;
    *path = temporary_path;
    return fd < 0 ? NULL : fdopen(fd, "w");
}

static FILE *open_beside(struct output_file *file, const char *path, const struct stat *existing) {
    mode_t mask = umask(0);
    umask(mask);
    file->replaced = realpath(path, NULL) ?: copy_text(path); // a link stays a link
    const char *slash = strrchr(file->replaced, '/'), *created;
    AUTO_FREE char *prefix =
        format_text("%.*s.fprof-", slash ? (int)(slash + 1 - file->replaced) : 0, file->replaced);
    FILE *stream = existing && access(path, W_OK) != 0 ? NULL : temporary_create(prefix, &created);
    if (stream)
        fchmod(fileno(stream), existing ? existing->st_mode & 0777 : 0666 & ~mask);
    return stream;
}

bool output_file_open(struct output_file *file, const char *path, struct messages *messages) {
    signal(SIGPIPE, on_failed_write);
    signal(SIGXFSZ, on_failed_write);
    struct stat status;
    bool exists = path && stat(path, &status) == 0;
    *file = (struct output_file){.name = path};
    if (!path || strcmp(path, "-") == 0 || is_same_file(path, "/dev/stdout"))
        *file = (struct output_file){stdout, "standard output", NULL};
    else if (exists && !S_ISREG(status.st_mode))
        file->stream = fopen(path, "we");
    else
        file->stream = open_beside(file, path, exists ? &status : NULL);
    if (file->stream)
        return true;
    fail(messages, "cannot write %s: %s", path, strerror(errno));
    free(file->replaced);
    return false;
}

bool output_file_close(struct output_file *file, bool is_whole, struct messages *messages) {
    bool is_written = fflush(file->stream) == 0 && !ferror(file->stream);
    if (file->stream != stdout)
        is_written &= fclose(file->stream) == 0;
    if (file->replaced && is_whole && is_written)
        is_written = rename(temporary_path, file->replaced) == 0;
    if (!is_written && !pipe_is_closed)
        is_whole = fail(messages, "cannot write %s: %s", file->name, strerror(errno));
    temporary_remove();
    free(file->replaced);
    return is_whole;
}
