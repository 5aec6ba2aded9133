#include "libraw/store/live_folder.h"

#include <sys/random.h>

#include "libraw/format/packer.h"

#define WORKERS "workers"
#define WORKERS_SHELF "open"
#define GUESTS "guests"

static bool take_key(void *key, const char *name) {
    copy_string(key, GUEST_KEY_BYTES, name);
    return false;
}

bool guest_key_of(const char *dump_path, char key[GUEST_KEY_BYTES]) {
    struct path guests;
    *key = '\0';
    folder_list(AT_FDCWD, path_join(&guests, dump_path, LIVE_SUFFIX "/" GUESTS), take_key, key);
    return *key;
}

void live_folder_find(struct live_folder *folder, const char *dump_path) {
    folder->has_shelves = false;
    folder->workers = (struct held_file){0};
    path_join(&folder->path, dump_path, LIVE_SUFFIX);
    guest_key_of(dump_path, folder->guest_key);
}

void live_folder_learn_key(struct live_folder *folder) {
    struct path guests;
    if (*folder->path.text && !*folder->guest_key)
        folder_list(AT_FDCWD, path_join(&guests, folder->path.text, "/" GUESTS), take_key,
                    folder->guest_key);
}

void live_folder_choose_key(struct live_folder *folder) {
    uint8_t random[GUEST_KEY_BYTES - 1] = {0};
    if (KERNEL(SYS_geteuid) != 0 ||
        KERNEL(SYS_getrandom, random, sizeof random, GRND_NONBLOCK) != sizeof random)
        return;
    for (size_t i = 0; i < sizeof random; i++)
        folder->guest_key[i] = (char)('a' + random[i] % 16);
    folder->guest_key[sizeof random] = '\0';
}

bool live_folder_make(const struct live_folder *folder) {
    long result = KERNEL(SYS_mkdirat, AT_FDCWD, folder->path.text, 0777);
    return result == 0 || result == -EEXIST;
}

// Opens a folder that is root's, and gives it at least `mode` whatever the umask. It goes by
// descriptor, since whoever can write beside the dump could put a link in the folder's place.
static int open_roots_folder(int at, const char *name, mode_t mode) {
    KERNEL(SYS_mkdirat, at, name, mode);
    int fd = (int)KERNEL(SYS_openat, at, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    struct stat status = {0};
    if (fd < 0)
        return fd;
    if (KERNEL(SYS_fstat, fd, &status) != 0 || status.st_uid != 0) {
        kernel_close(fd);
        return -EPERM;
    }
    if (mode & ~status.st_mode)
        KERNEL(SYS_fchmod, fd, (status.st_mode & 07777) | mode);
    return fd;
}

static int open_guarded_shelf(int folder, const char *guard_name, mode_t guard_mode,
                              const char *name) {
    int guard = open_roots_folder(folder, guard_name, guard_mode);
    if (guard < 0)
        return guard;
    int shelf = open_roots_folder(guard, name, 0777);
    kernel_close(guard);
    return shelf;
}

void live_folder_make_shelves(struct live_folder *folder) {
    int fd = KERNEL(SYS_geteuid) == 0 ? open_roots_folder(AT_FDCWD, folder->path.text, 0711) : -1;
    if (fd < 0)
        return;
    int guests = *folder->guest_key ? open_guarded_shelf(fd, GUESTS, 0711, folder->guest_key) : -1;
    if (guests >= 0)
        kernel_close(guests);
    int workers = open_guarded_shelf(fd, WORKERS, 0700, WORKERS_SHELF);
    kernel_close(fd);
    if (workers < 0)
        return;
    kernel_close(workers);
    folder->has_shelves = true;
    if (folder->workers.inode) { // of a folder that has been removed
        held_file_close(&folder->workers);
        live_folder_hold_workers(folder);
    }
}

void live_folder_hold_workers(struct live_folder *folder) {
    struct file_place place;
    shelf_place(folder, SHELF_WORKERS, ".", &place);
    int fd = folder->has_shelves && place.at == AT_FDCWD
                 ? place_open(&place, O_RDONLY | O_DIRECTORY)
                 : -1;
    if (fd >= 0)
        folder->workers = hold_file(fd, &(struct stat){0});
}

const struct file_place *shelf_place(const struct live_folder *folder, enum shelf shelf,
                                     const char *name, struct file_place *place) {
    struct packer text = packer_over(place->path.text, sizeof place->path.text);
    place->at = AT_FDCWD;
    if (shelf == SHELF_WORKERS && held_file_check(&folder->workers, &(struct stat){0})) {
        place->at = folder->workers.fd;
    } else {
        pack_text(&text, folder->path.text);
        pack_text(&text, shelf == SHELF_WORKERS  ? "/" WORKERS "/" WORKERS_SHELF
                         : shelf == SHELF_GUESTS ? "/" GUESTS "/"
                                                 : "");
        pack_text(&text, shelf == SHELF_GUESTS ? folder->guest_key : "");
        pack_text(&text, "/");
    }
    pack_text(&text, name);
    packer_text(&text);
    if (!*folder->path.text || (shelf == SHELF_GUESTS && !*folder->guest_key))
        *place->path.text = '\0'; // which names no file
    return place;
}

int shelf_list(const struct live_folder *folder, enum shelf shelf, name_visitor *visit,
               void *context) {
    struct file_place place;
    shelf_place(folder, shelf, ".", &place);
    int error = folder_list(place.at, place.path.text, visit, context);
    return error == -ENOENT ? 0 : error;
}

static struct stat status_of_shelf(const struct live_folder *folder, enum shelf shelf) {
    struct file_place place;
    struct stat status = {0};
    shelf_place(folder, shelf, ".", &place);
    KERNEL(SYS_newfstatat, place.at, place.path.text, &status, 0);
    return status;
}

int shelf_create(const struct live_folder *folder, enum shelf shelf, const char *name, int flags) {
    struct file_place place;
    int fd = place_open(shelf_place(folder, shelf, name, &place), flags | O_CREAT);
    if (fd < 0)
        return fd;
    struct stat status = {0};
    KERNEL(SYS_fstat, fd, &status);
    // A second link could make root write to a file that is not the run's.
    if (!S_ISREG(status.st_mode) || status.st_nlink > 1) {
        kernel_close(fd);
        return -EPERM;
    }
    if (shelf != SHELF_OWN && (status.st_mode & 0666) != 0666) {
        KERNEL(SYS_fchmod, fd, 0666);
    } else if (shelf == SHELF_OWN && status.st_uid == 0 && status.st_size == 0) {
        uid_t owner = status_of_shelf(folder, shelf).st_uid; // not root, if the run used sudo
        if (owner)
            KERNEL(SYS_fchown, fd, owner, -1);
    }
    return fd;
}

int shelf_remove_file(const struct live_folder *folder, enum shelf shelf, const char *name) {
    struct file_place place;
    return place_remove(shelf_place(folder, shelf, name, &place));
}

bool shelf_is_writable(const struct live_folder *folder, enum shelf shelf) {
    struct stat status = status_of_shelf(folder, shelf);
    long user = KERNEL(SYS_geteuid);
    return S_ISDIR(status.st_mode) &&
           (user == 0 || user == status.st_uid || status.st_mode & (S_IWGRP | S_IWOTH));
}

static void remove_inner(const struct live_folder *folder, const char *name, const char *more) {
    struct path path;
    path_join(&path, path_join(&path, folder->path.text, name), more);
    KERNEL(SYS_unlinkat, AT_FDCWD, path.text, AT_REMOVEDIR);
}

void live_folder_remove_shelves(const struct live_folder *folder) {
    if (!*folder->path.text)
        return;
    remove_inner(folder, "/" WORKERS "/", WORKERS_SHELF);
    remove_inner(folder, "/" WORKERS, "");
    remove_inner(folder, "/" GUESTS "/", folder->guest_key);
    remove_inner(folder, "/" GUESTS, "");
}

void live_folder_remove(const struct live_folder *folder) {
    remove_inner(folder, "", "");
}
