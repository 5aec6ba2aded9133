// Puts into words whatever keeps a report from being the whole truth.
#pragma once

#include "libfmt/query/reading.h"

// Adds a warning for each loss or repair. Call it after the events have been read.
void caveats_collect(const struct trace *trace, const struct selection *selection,
                     const struct read_log *log);

// Adds a line for whatever was left out on purpose, for an output that has no place for that.
void caveats_state_omissions(const struct trace *trace, struct messages *messages);

// Warns that the dump is incomplete if a process ended in this way, and returns whether one did.
bool caveats_warn_of_ending(const struct dump *dump, enum ending ending, struct messages *messages);

// Whether no call is missing, as far as the events have been read.
bool caveats_is_whole(const struct trace *trace, const struct read_log *log);

// Fails, with the likely cause and the remedy, if the dump holds no events at all.
bool caveats_require_events(const struct dump *dump, struct messages *messages);

// "exited with status 3", and so on. The caller frees it.
char *ending_text(enum ending ending, uint32_t code);
