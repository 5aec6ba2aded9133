// The dump as `record` writes it: opened before the program starts, and closed after it has ended.
// One thread at a time may use it.
#pragma once

#include "cli/command.h"
#include "libraw/store/salvage.h"

// Starts zeroed.
struct run_dump {
    struct dump_file file;
    struct encoder encoder;
    struct run_facts run;
    struct process_facts warner; // the process that said that it stops recording; else its pid is 0
    int append_error;            // of the last append
};

bool run_dump_open(struct run_dump *dump, const char *path, pid_t program, struct request *request);

// A frame_sink for records that must last: neither --max-size nor --keep-last applies to them.
bool run_dump_append(void *context, struct piece frame);

bool run_dump_append_events(struct run_dump *dump, struct piece frame);

struct run_dump_room {
    uint64_t on_disk,
        below_limit; // in bytes; the limit is --max-size, or that on the size of files
};

struct run_dump_room run_dump_room(const struct run_dump *dump);

void run_dump_note_ending(struct run_dump *dump, int wait_status, uint64_t end_ns);

// Moves what the dead processes left into the dump.
void run_dump_salvage(struct run_dump *dump);

// Appends the record that says how the run ended, which must be the last.
void run_dump_append_ending(struct run_dump *dump);

void run_dump_close(struct run_dump *dump);
