// Every function and span that the recorder has met, in any process, and what is decided for it.
#pragma once

#include "cli/record/name_rules.h"
#include "libfmt/symbols/held_modules.h"
#include "libraw/store/salvage.h"

struct known_function {
    bool is_span, is_kept;
    enum skip_reason skipped;
    bool is_announced; // the dump says that it is skipped, so processes may be told
    uint64_t stall_ns; // or NOT_WATCHED
    const char *name;  // only of one that is watched
    uint64_t calls;    // that are known to have happened
};

// Starts zeroed but for `held` and `rules`.
struct known_functions {
    struct held_modules *held;
    struct name_rules *rules;
    struct dump table; // numbers the modules and functions, and holds nothing else
    ARRAY(struct known_function) list;
    index_array unannounced[SKIP_REASONS];
    size_t skipped_count;
    struct intern_table texts;
};

// Returns the index of a catalog's function or span, or NO_INDEX for any other entry.
uint32_t known_functions_add(struct known_functions *known, struct catalog_view catalog,
                             const struct catalog_entry *entry);

// Judges what has been added to the table since the last call.
void known_functions_catch_up(struct known_functions *known);

void known_functions_skip(struct known_functions *known, uint32_t function,
                          enum skip_reason reason);

// Appends a record of the functions that are newly skipped. Returns whether any went in.
bool known_functions_announce(struct known_functions *known, struct encoder *encoder,
                              frame_sink *sink, void *context);

void known_functions_free(struct known_functions *known);
