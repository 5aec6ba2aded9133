#include "cli/record/descriptors.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "libfmt/text/units.h"
#include "libraw/base/files.h"
#include "libraw/base/memory.h"

void descriptors_leave_stream(int fd) {
    close(fd); // first, so that it works at the limit of open files
    int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    if (null != fd) {
        dup3(null, fd, O_CLOEXEC);
        close(null);
    }
}

void descriptors_fill_streams(void) {
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0)
            descriptors_leave_stream(fd);
}

void descriptors_leave_inherited(const char *dump_path) {
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd > STDERR_FILENO && fcntl(fd, F_GETFD) == 0 &&
            !is_same_file(format_short("/proc/self/fd/%d", fd).text, dump_path))
            close(fd);
    }
    closedir(folder);
}

bool descriptors_stderr_has_reader(void) {
    struct stat status;
    return fstat(STDERR_FILENO, &status) == 0 &&
           (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode));
}

bool descriptors_has_left_stderr(pid_t pid) {
    struct stat ours, theirs;
    DIR *folder = opendir(format_short("/proc/%d/fd", pid).text);
    if (!folder)
        return false;
    // A process whose first thread has exited shows no descriptors, and no program either.
    bool has_left =
        fstat(STDERR_FILENO, &ours) == 0 && fstatat(dirfd(folder), "../exe", &theirs, 0) == 0;
    for (const struct dirent *entry; has_left && (entry = readdir(folder));)
        has_left = fstatat(dirfd(folder), entry->d_name, &theirs, 0) == 0
                       ? theirs.st_dev != ours.st_dev || theirs.st_ino != ours.st_ino
                       : errno == ENOENT;
    closedir(folder);
    return has_left;
}
