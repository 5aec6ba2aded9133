// DUMP.live, the folder that holds a run's side files while it goes on.
//
// When root records, some processes of the run may lack the right to write there. They get shelves:
// inner folders that anyone may write, but that only the run's own processes can reach.
//
//   DUMP.live/               for the user who records
//   DUMP.live/workers/open/  for processes that gave up root, or called chroot. They reach it by a
//                            descriptor from before. Only root may pass `workers`, in either
//                            direction, so the descriptor is no way out of a jail.
//   DUMP.live/guests/KEY/    for programs that another user starts within the run. Only root can
//                            list `guests`; they learn the random key from FPROF_KEY.
#pragma once

#include "libraw/config/dump_path.h"
#include "libraw/os/files.h"

#define GUEST_KEY_VARIABLE "FPROF_KEY"

enum { GUEST_KEY_BYTES = 33 };

enum shelf { SHELF_OWN, SHELF_WORKERS, SHELF_GUESTS, SHELVES };

struct live_folder {
    struct path path;
    bool has_shelves;                // made by this process, or a parent
    struct held_file workers;        // only once a process is about to give up root
    char guest_key[GUEST_KEY_BYTES]; // empty if there is none
};

// Changes nothing, and holds no descriptor.
void live_folder_find(struct live_folder *folder, const char *dump_path);

// Returns whether the folder exists now.
bool live_folder_make(const struct live_folder *folder);

// If this is root in a folder of its own: makes the shelves. There is none for guests unless the
// folder has a key.
void live_folder_make_shelves(struct live_folder *folder);

void live_folder_hold_workers(struct live_folder *folder);

void live_folder_choose_key(struct live_folder *folder);

// For a process that found no key: it came while the folder was being removed or made again.
void live_folder_learn_key(struct live_folder *folder);

// Returns false unless root is recording the dump.
bool guest_key_of(const char *dump_path, char key[GUEST_KEY_BYTES]);

// Where a file on the shelf is, or the shelf itself for ".". Returns `place`.
const struct file_place *shelf_place(const struct live_folder *folder, enum shelf shelf,
                                     const char *name, struct file_place *place);

// A shelf that does not exist is empty.
int shelf_list(const struct live_folder *folder, enum shelf shelf, name_visitor *visit,
               void *context);

// Opens a plain file, and creates it if need be, for all who may use the shelf.
int shelf_create(const struct live_folder *folder, enum shelf shelf, const char *name, int flags);

int shelf_remove_file(const struct live_folder *folder, enum shelf shelf, const char *name);

bool shelf_is_writable(const struct live_folder *folder, enum shelf shelf);

// Each removes only folders that are empty.
void live_folder_remove_shelves(const struct live_folder *folder);
void live_folder_remove(const struct live_folder *folder);
