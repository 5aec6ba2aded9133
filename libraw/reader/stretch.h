// A stretch: those of a thread's frames that a decoder is to read.
//
// It may start in the middle of the thread. Times, and differences of work times, are then the
// very ones that reading the whole thread gives. A thread of the first release has no such places.
#pragma once

#include "libraw/reader/dump.h"

struct stretch {
    uint32_t thread;
    uint32_t first_frame, end_frame; // in dump.frames
    uint64_t until_ns;               // it ends early, with the first frame that has a later event
    uint64_t event_count;            // an estimate
    bool starts_thread;
};

struct stretch stretch_of_thread(const struct dump *dump, uint32_t thread);

// Holds all the events from `from_ns` to `to_ns`, the next one after those, and usually some more.
struct stretch stretch_between(const struct dump *dump, uint32_t thread, uint64_t from_ns,
                               uint64_t to_ns);

// Holds at least the thread's last `event_count` events. Only here may work times differ a little.
struct stretch stretch_of_last(const struct dump *dump, uint32_t thread, uint64_t event_count);

// Moves at least `event_count` events from the front of `rest` to `front`. Returns false, and
// changes nothing, if there is no place to cut after so many.
bool stretch_split(const struct dump *dump, struct stretch *rest, uint64_t event_count,
                   struct stretch *front);

// Undoes a split.
struct stretch stretch_join(struct stretch front, struct stretch back);

// One of the frames that must be played to learn what is open at some later frame, and since when.
struct lead_frame {
    uint32_t frame;
    // If frames were passed over just before it, how many calls and spans outlasted them.
    uint32_t kept_depth, kept_span_count;
    bool follows_skip;
};

typedef ARRAY(struct lead_frame) lead_frames;

// Lists, last first, the frames that lead up to `frame`, which may be one past the thread's last.
void stretch_find_lead(const struct dump *dump, uint32_t thread, uint32_t frame, lead_frames *lead);
