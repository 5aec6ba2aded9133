// The process's files: the dump, through which every frame leaves, the spool and the control page.
//
// Everything here needs the lock. Errors are those of dump_file.h, and are only returned: what to
// do about one is the session's decision.
#pragma once

#include "libraw/store/control.h"
#include "libraw/store/dump_file.h"
#include "libraw/store/spool_writer.h"

struct sink {
    bool has_file; // in a forked child, even before it has a spool
    struct dump_file file;
    struct spool_writer spool; // its header is NULL unless the sink is open
    struct control control;
};

// Opens the dump, unless a parent has, creates the spool and joins the run. Set `file.max_size`
// and `file.keep_last` first.
int sink_open(struct sink *sink, const char *path, enum dump_claim claim,
              const struct process_facts *process);

int sink_append(struct sink *sink, struct piece frame, enum append_kind kind);

// Writes what is known of the process, with its metadata.
int sink_write_process(struct sink *sink, const struct process_facts *process);

// Removes the spool's file, and moves what dead processes left into the dump.
void sink_remove_spool(struct sink *sink);

void sink_close(struct sink *sink);

void sink_after_fork(struct sink *sink);
