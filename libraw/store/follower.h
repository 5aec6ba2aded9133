// Reads the frames of a live dump as they are appended, by whomever, in the dump or in segments.
#pragma once

#include "libraw/store/frame_walk.h"
#include "libraw/store/segments.h"

// Starts zeroed.
struct dump_follower {
    struct frame_walk walk;
    uint64_t dump_inode, dump_offset;
    struct followed_set {
        uint64_t first; // the oldest segment that may still grow
        struct followed_segment {
            uint64_t number, offset;
        } segments[MAX_SEGMENTS];
    } sets[SEGMENT_SETS];
};

// Passes on each whole frame that has come since the last call, until the sink returns false.
// Frames come again if they are moved, as when the run closes or a removed dump comes back.
void dump_follow(struct dump_follower *follower, const char *dump_path, frame_sink *sink,
                 void *context);

void dump_follower_release(struct dump_follower *follower);
