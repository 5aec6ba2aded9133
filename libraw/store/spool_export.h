// Turns spools into frames, and changes nothing.
#pragma once

#include "libraw/store/control.h"
#include "libraw/store/frame_walk.h"
#include "libraw/store/spool_reader.h"

// What `record` knows of the program that it waited for.
struct death {
    uint32_t pid;
    uint32_t signal;
    uint64_t time_ns;
};

struct spool_export {
    struct encoder *encoder;
    frame_sink *sink;
    void *context;
    const struct death *death;           // may be NULL
    const _Atomic uint64_t *frame_count; // of the dump
    enum ending live_ending;             // for a process that still runs
    struct control_order order;          // the run's last
};

// Passes on the blocks that are not free, and then the process. Returns false if the sink did.
bool spool_export(struct spool *spool, bool is_live, const struct spool_export *export);

// Passes on the frames of every spool of the dump, live or dead, and a notice for each side file
// that cannot be read. Returns false if the sink did.
bool spools_peek(const char *dump_path, struct encoder *encoder, enum ending live_ending,
                 frame_sink *sink, void *context);

// The same for a writer, which may reach a shelf that has no path for it.
bool spools_peek_in(const struct live_folder *folder, const char *dump_path,
                    struct encoder *encoder, enum ending live_ending, frame_sink *sink,
                    void *context);

// Encodes a block that its thread may be flushing. The frame is empty if the thread did flush it.
// `amend`, unless NULL, may improve the facts first.
struct piece snapshot_block(struct encoder *encoder, const struct process_facts *process,
                            const struct spool_block *block, struct catalog_view catalog,
                            void (*amend)(struct frame_facts *, const void *), const void *context);
