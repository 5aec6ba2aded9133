// Gets events out of the spools in DUMP.live. A spool's process holds its flock while it lives.
#pragma once

#include "libraw/store/dump_file.h"

// Exists once a process of the run has warned that recording stopped, so that no other does. It
// is a symbolic link to "PID CODE", which takes no disk space: that process may be unable to write
// its own ENDING_CUT, and then `record` does.
#define WARNED_FILE "/warned"

// What `record` knows of the program that it waited for.
struct death {
    uint32_t pid;
    uint32_t signal;
    uint64_t time_ns;
};

// Appends the spools of dead processes to the dump and removes them, and the folder once it is
// empty. `death` may be NULL. Returns whether one was this process's own, from before an exec.
bool salvage_sweep(struct dump_file *file, struct encoder *encoder, const struct death *death);

// Removes the spools, live or dead, of a dump that is gone.
void salvage_discard(const char *dump_path);

// Returns whether to go on.
typedef bool frame_sink(void *context, struct piece frame);

// Passes on the frames of every spool, live or dead, and changes nothing.
void salvage_peek(const char *dump_path, struct encoder *encoder, frame_sink *sink, void *context);

// Encodes a block that its thread may be flushing. The frame is empty if the thread did flush it.
// `amend`, unless NULL, may improve the facts first.
struct piece snapshot_block(struct encoder *encoder, const struct process_facts *process,
                            const struct spool_block *block, struct catalog_view catalog,
                            void (*amend)(struct frame_facts *, const void *), const void *context);

// Starts the name of a spool: what identifies this process across exec.
void pack_spool_prefix(struct packer *name);
