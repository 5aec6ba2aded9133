// What was left out of a dump on purpose. It is stated, and does not make the dump incomplete.
#pragma once

#include "libfmt/query/trace.h"

// One function for each that was skipped, whatever its clones and copies, in the order of their
// names. The caller frees the items.
index_array omissions_skipped(const struct trace *trace);

// Each returns one line of clean text, which the caller frees; or NULL if there is nothing to say.
char *omissions_skipped_text(const struct trace *trace);
char *omissions_dropped_text(const struct trace *trace);
