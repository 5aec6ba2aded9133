// The source file of a function, as it is on this machine now.
#pragma once

#include "libfmt/query/trace.h"

typedef ARRAY(char *) line_array;

struct source_file {
    char *path;       // clean text
    line_array lines; // clean text, with tabs as spaces
    size_t line;      // the function's, from 1; 0 if the file is too short to have it
    bool has_changed; // since the recording began
};

// Returns false after an error. Free the file either way.
bool source_file_read(struct source_file *file, const struct trace *trace, const struct row *row,
                      struct messages *messages);
void source_file_free(struct source_file *file);
