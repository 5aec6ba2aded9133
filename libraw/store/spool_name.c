#include "libraw/store/spool_name.h"

#include <sys/file.h>

#include "libraw/format/packer.h"
#include "libraw/format/spool.h"

#define SPOOL_PREFIX "spool-"

void spool_name_make(char name[SPOOL_NAME_BYTES], uint64_t key) {
    struct process_fingerprint self;
    fingerprint_self(&self);
    const uint64_t parts[] = {self.pid,   self.start_ticks, key % 1000000000,
                              self.image, self.space,       self.boot};
    struct packer text = packer_over(name, SPOOL_NAME_BYTES);
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        pack_text(&text, i ? "-" : SPOOL_PREFIX);
        pack_decimal(&text, parts[i]);
    }
    packer_text(&text);
}

bool spool_name_parse(const char *path, struct process_fingerprint *owner) {
    const char *slash = strrchr(path, '/'), *at = slash ? slash + 1 : path;
    if (strncmp(at, SPOOL_PREFIX, strlen(SPOOL_PREFIX)) == 0)
        at += strlen(SPOOL_PREFIX);
    if (*at < '0' || *at > '9')
        return false;
    uint64_t key;
    uint64_t *parts[] = {&owner->pid,   &owner->start_ticks, &key,
                         &owner->image, &owner->space,       &owner->boot};
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
        *parts[i] = take_decimal(&at);
        at += *at == '-';
    }
    return true;
}

// Whether the spool's process would hold the lock if it lived.
static bool lock_would_last(int fd) {
    uint64_t magic = 0;
    uint32_t lasts = false;
    KERNEL(SYS_pread64, fd, &magic, sizeof magic, 0);
    if (magic == SPOOL_MAGIC)
        KERNEL(SYS_pread64, fd, &lasts, sizeof lasts, offsetof(struct spool_header, lock_lasts));
    return magic == SPOOL_MAGIC_1 ? !file_is_on_overlay(fd) : lasts;
}

enum life spool_life(const struct file_place *place) {
    int fd = place_open(place, O_RDONLY);
    if (fd == -ENOENT)
        return LIFE_ENDED;
    if (fd >= 0) {
        long result = KERNEL(SYS_flock, fd, LOCK_SH | LOCK_NB);
        bool is_decided = result == -EWOULDBLOCK || (result == 0 && lock_would_last(fd));
        kernel_close(fd);
        if (is_decided)
            return result ? LIFE_GOES_ON : LIFE_ENDED;
    }
    struct process_fingerprint owner;
    return spool_name_parse(place->path.text, &owner) ? process_life(&owner) : LIFE_ENDED;
}
