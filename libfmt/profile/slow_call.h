// What happened in some single calls: reads just their intervals again, and follows each down
// through the callees that took most of it.
#pragma once

#include "libfmt/profile/longest_calls.h"
#include "libfmt/query/reading.h"

// All the calls of one row that the link before it made.
struct chain_link {
    uint32_t row;
    uint32_t
        depth; // more than 1 for a function that called itself; the figures are the outermost's
    uint64_t calls, total_ns;
    uint8_t estimates; // as in call_tree.h
};

struct slow_call {
    struct call_length length; // its work is the true time less what was suspended or dropped
    bool is_unfinished;        // its end was not recorded, so it lasted at least so long
    bool is_clipped;           // the same, because it crosses an edge of the selection's time
    // Each link is the heaviest callee of the one before. The chain ends where that one's own time
    // is the greater, or where the callee is a small part of the whole call.
    ARRAY(struct chain_link) chain;
};

// Fills in all but `length`, and leaves the longest call first. The selection is the one in which
// the calls were found.
void slow_calls_explain(struct slow_call *calls, size_t count, const struct trace *trace,
                        const struct selection *selection, const struct rows *rows,
                        struct read_log *log);
