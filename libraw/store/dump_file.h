// A dump that is open for appending. dump_claim.c opens and closes it, and dump_append.c is the one
// way in for every frame. One thread at a time may use it.
//
// Every writer holds a shared flock on the dump, which is the quick way to see that it is live.
// Where locks are dropped or refused, the spools and the ledger tell.
#pragma once

#include "libraw/format/encoder.h"
#include "libraw/store/ledger.h"

enum { MAX_OPENING_BYTES = 4608 };

enum dump_claim {
    CLAIM_NEW,    // start a dump, and sweep for all; fail with EBUSY if the one there is live
    CLAIM_EITHER, // start a dump, or join a live one or the one that this process had before exec
    CLAIM_JOIN,   // add to the dump that is there
};

struct dump_file {
    uint64_t max_size;          // 0 for no limit
    struct keep_last keep_last; // counts only if this process begins the dump
    struct path path;
    bool is_regular;

    // The rest is the store's own.
    struct held_file dump;
    struct held_file spool; // see spool_writer_hold
    void *lock;             // a mapping, which keeps the flock through closefrom and fork
    struct live_folder folder;
    struct ledger *ledger;
    enum dump_claim claim;
    bool is_guest;       // it cannot open the dump, and writes segments on the guests' shelf
    uint32_t holder_pid; // of the process that made itself the ledger's holder
    uint32_t member_pid; // of the process that last made a spool
    size_t opening_size;
    uint8_t opening[MAX_OPENING_BYTES]; // the first frame, which tells this dump from any other
};

// Errors of the store are negative errnos, or these:
enum { DUMP_AT_MAX_SIZE = -4096, DUMP_IS_A_STREAM = -4097 };

const char *dump_error_text(int error);

// A new dump begins with `run`, and an earlier one becomes PATH.old. Set `max_size` and `keep_last`
// first.
int dump_file_open(struct dump_file *file, const char *path, enum dump_claim claim,
                   struct encoder *encoder, const struct run_facts *run);

void dump_file_close(struct dump_file *file);

// Under `keep_last`, only plain frames push older ones out, so that the many frames which an exit
// or a death brings at once cannot displace one another.
enum append_kind {
    APPEND_PLAIN,
    APPEND_SALVAGED,
    APPEND_LATE,    // the process may die at any moment
    APPEND_ENDING,  // may use the room that `max_size` keeps for saying how things ended
    APPEND_NOTICE,  // the same, and is not dropped, unless there are very many
    APPEND_LASTING, // runs, names and skipped functions: never dropped, nor refused for `max_size`
};

// The caller blocks or ignores SIGXFSZ.
int dump_append(struct dump_file *file, struct piece frame, enum append_kind kind);

// What a record that is appended next may state as the number of frames before it.
static inline uint64_t dump_frame_count(const struct dump_file *file) {
    return file->ledger ? file->ledger->frames : 0;
}

// Fills in the host, the rank, the date and a key that no other run has.
void run_facts_start(struct run_facts *run);

uint64_t unique_key(void);
