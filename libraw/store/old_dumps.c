#include "libraw/store/old_dumps.h"

#include <sys/file.h>

#include "libraw/config/dump_path.h"
#include "libraw/format/packer.h"
#include "libraw/os/kernel.h"

int dump_move_aside(const char *path) {
    struct path old;
    return (int)KERNEL(SYS_renameat, AT_FDCWD, path, AT_FDCWD, path_join(&old, path, OLD_SUFFIX));
}

// Returns whether there was one.
static bool remove_old(const char *path) {
    struct path old;
    return KERNEL(SYS_unlinkat, AT_FDCWD, path_join(&old, path, OLD_SUFFIX), 0) == 0;
}

// Returns whether the rank had a dump, current or old.
static bool retire_rank(const char *path) {
    int fd = kernel_open(path, O_RDWR | O_NONBLOCK); // NFS locks only what is open for writing
    if (fd < 0)
        return remove_old(path);
    if (KERNEL(SYS_flock, fd, LOCK_EX | LOCK_NB) != -EWOULDBLOCK)
        dump_move_aside(path);
    kernel_close(fd);
    return true;
}

void align_ranks(const char *path, bool had_dump) {
    struct rank own = rank_of_process();
    struct path name;
    const char *suffix = strrchr(path, '.');
    if (!own.number || !suffix || strcmp(suffix, path_join(&name, RANK_SUFFIX, own.number)) != 0)
        return;
    if (!had_dump)
        remove_old(path);
    // Rank 0 sees to the ranks that this job lacks.
    for (uint64_t rank = own.job_size; rank && strcmp(own.number, "0") == 0; rank++) {
        struct packer text = packer_over(name.text, sizeof name.text);
        pack_bytes(&text, path, strlen(path) - 1);
        pack_decimal(&text, rank);
        if (!retire_rank(packer_text(&text)))
            return;
    }
}
