// What --skip, --keep and --snapshot-if make of a function or a span, by its names.
#pragma once

#include "cli/command.h"

#define NOT_WATCHED UINT64_MAX

struct name_verdict {
    bool is_kept;      // by --keep, or because it is watched
    bool is_skipped;   // by --skip, unless it is kept
    uint64_t stall_ns; // a call that takes longer asks for a snapshot; or NOT_WATCHED
};

// Starts zeroed but for `options`.
struct name_rules {
    const struct record_options *options;
    struct intern_table matched; // the patterns that have matched something
};

bool name_rules_exist(const struct name_rules *rules);

struct name_verdict name_rules_judge(struct name_rules *rules, const struct names *names);

// Warns of each pattern that has matched nothing so far.
void name_rules_warn(const struct name_rules *rules, struct messages *messages);

void name_rules_free(struct name_rules *rules);
