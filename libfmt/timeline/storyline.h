// One thread's events as the lines of a replay.
//
// Whether a call is a leaf, or long enough to show, is known only after its entry. Lines therefore
// wait in a queue until nothing that comes later can change them.
#pragma once

#include "libfmt/timeline/timeline.h"

enum line_kind { LINE_OPEN, LINE_LEAF, LINE_CLOSE, LINE_MARK, LINE_STALL, LINE_DROPPED };

struct story_line {
    enum line_kind kind;
    uint32_t function;
    uint32_t depth;
    bool is_resumed, is_suspended, is_abandoned;
    bool is_settled; // a LINE_OPEN whose LINE_CLOSE is in the queue
    uint64_t time_ns, duration_ns;
    char *detail; // a mark, or a span's arguments, as clean text; or NULL
};

struct story_call {
    uint32_t function; // FUNCTION_ROOT for an entry that has no lines
    uint32_t depth;
    uint64_t time_ns, line; // the number of its LINE_OPEN
};

// Starts zeroed but for the first two.
struct storyline {
    const struct dump *dump;
    uint64_t min_duration_ns;
    ARRAY(struct story_line) lines;
    size_t head;    // lines before it have been taken
    uint64_t first; // the number of lines.items[0]
    ARRAY(struct story_call) calls, spans;
    uint32_t depth;
    uint64_t now_ns;
    bool is_abandoned; // whatever ends from here on was still open at the thread's end
};

void storyline_add(struct storyline *story, const struct batch *batch);

// The next line, or NULL if that takes another batch or the thread has ended.
const struct story_line *storyline_peek(struct storyline *story);
void storyline_take(struct storyline *story);

// Drops lines from the front until only the last calls and marks are left. Returns the number of
// the first of these, or 0 if there are not so many.
uint64_t storyline_keep_last(struct storyline *story, size_t wanted);

void storyline_free(struct storyline *story);
