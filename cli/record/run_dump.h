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

// A frame_sink for all records but events. It may use the room that --max-size keeps.
bool run_dump_append(void *dump, struct piece frame);

void run_dump_note_ending(struct run_dump *dump, int wait_status, uint64_t end_ns);

// Moves what the dead processes left into the dump.
void run_dump_salvage(struct run_dump *dump);

// Appends the record that says how the run ended, which must be the last.
void run_dump_append_ending(struct run_dump *dump);

void run_dump_close(struct run_dump *dump);
