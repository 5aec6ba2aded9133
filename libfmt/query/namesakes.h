// Threads that share a name, and processes that share a pid: in containers, on different hosts, or
// because the pid was used again.
#pragma once

#include "libraw/reader/dump.h"

struct process_identity {
    const char *note;   // its rank, or what tells it from others with its pid; or NULL
    uint32_t track_pid; // its pid, unless an earlier process has that; then a number that none has
};

struct namesakes {
    bool *shares_name; // for each thread, with another of its process
    struct process_identity *processes;
    struct intern_table texts;
};

void namesakes_find(struct namesakes *namesakes, const struct dump *dump);
void namesakes_free(struct namesakes *namesakes);
