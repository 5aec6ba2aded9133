// A dump that is open for appending.
//
// Every writer holds a shared flock through a mapping, which survives closefrom and fork and ends
// at exec or death. Whoever can take the lock exclusively knows that the dump is not live.
#pragma once

#include "libraw/config/dump_path.h"
#include "libraw/format/encoder.h"

struct dump_file {
    struct path path;
    int fd; // the program may close or reuse it, so it is checked before each use
    uint64_t device, inode;
    void *lock;
    bool is_regular;
    uint64_t max_size; // 0 for no limit
};

enum dump_claim {
    CLAIM_NEW,    // start a dump; fail with EBUSY if the one there is live
    CLAIM_EITHER, // start a dump, or join a live one or the one that this process had before exec
    CLAIM_JOIN,   // add to the dump that is there
};

// Errors of this file are negative errnos, or these:
enum { DUMP_AT_MAX_SIZE = -4096, DUMP_IS_A_STREAM = -4097 };

const char *dump_error_text(int error);

// A new dump begins with `run`, and an earlier one becomes PATH.old. Set `max_size` first.
int dump_file_open(struct dump_file *file, const char *path, enum dump_claim claim,
                   struct encoder *encoder, const struct run_facts *run);

enum append_kind {
    APPEND_PLAIN,
    APPEND_ENDING, // may use the room that `max_size` keeps for saying how things ended
    APPEND_LATE,   // the process may die at any moment
};

// Appends a frame. `spool`, unless NULL, notes the write so that a torn one can be undone.
// The caller blocks or ignores SIGXFSZ.
int dump_file_append(struct dump_file *file, struct piece frame, enum append_kind kind,
                     struct spool_header *spool);

// Cuts off the part of a frame that the spool's process was writing when it was killed.
void dump_file_undo_torn_append(struct dump_file *file, const struct spool_header *spool);

void dump_file_close(struct dump_file *file);

// Fills in the host, the date and a key that no other run has.
void run_facts_start(struct run_facts *run);

uint64_t unique_key(void);
