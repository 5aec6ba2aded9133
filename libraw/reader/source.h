// Where frames are read from: a file, or memory that holds the frames of a dump's spools.
#pragma once

#include "libraw/base/messages.h"
#include "libraw/format/format.h"

// A file with no record this near its start is not a dump with a damaged start.
enum { MAX_LEADING_DAMAGE = 2 * MAX_RECORD_BYTES };

enum { MAX_HEADER_BYTES = 18 }; // of a zstd frame

struct source {
    const char *name;
    int fd; // -1 if the frames are in `memory`
    uint8_t *memory;
    uint64_t size;
    bool is_beside; // the frames are from the dump's .live folder
};

// Opens the file, or standard input if `path` is NULL. Set `name` first, and close the source even
// after a failure. A file that plainly is something else is refused, with what it is.
bool source_open(struct source *source, const char *path, struct messages *messages);

void source_close(struct source *source);
