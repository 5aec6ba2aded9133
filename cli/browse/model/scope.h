// A scope: which events of the open dumps are read, and the profile that they make.
//
// Only a change of scope reads events. Everything else is worked out from its call tree.
#pragma once

#include "libfmt/profile/ranking.h"

// What all scopes are read from.
struct origin {
    const struct trace *trace;
    const struct rows *rows;
    const struct report_options *options; // the command line's filters hold in every scope
    struct read_log *log;
};

struct scope_choice {
    index_array threads; // ascending
    bool on_cpu;
    bool is_detailed; // with percentiles and true lengths
    bool is_one_call; // the stretch below takes the place of --time
    uint64_t from_ns, to_ns;
};

struct scope {
    const struct origin *origin;
    struct scope_choice choice;
    struct selection filters;   // the command line's, with the choice's time and clock
    struct selection selection; // those, for the choice's threads
    struct profile profile;
    struct ranking ranking;  // its lines are in the order of the profile's figures
    uint32_t *recursed_from; // for each node, the nearest ancestor with the same row, or 0
};

// Copies the choice. Returns NULL after leaving an error in the log.
struct scope *scope_read(const struct origin *origin, const struct scope_choice *choice);
void scope_free(struct scope *scope);

bool scope_is_of(const struct scope *scope, const struct scope_choice *choice);
