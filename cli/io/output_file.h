// Where a command's data goes. A file is replaced only once its new content is whole.
#pragma once

#include <stdio.h>

#include "libraw/base/messages.h"

struct output_file {
    FILE *stream;
    const char *name;
    char *replaced; // the file that the temporary one will become; NULL if written directly
};

// NULL and "-" are standard output.
bool output_file_open(struct output_file *file, const char *path, struct messages *messages);

// Returns whether the output is whole and was written. A closed pipe is no failure.
bool output_file_close(struct output_file *file, bool is_whole, struct messages *messages);

// Creates the process's one temporary file, which a fatal signal removes. Returns NULL on failure.
FILE *temporary_create(const char *prefix, const char **path);
void temporary_remove(void);
