// Writes, rotates and joins the segments that segments.h describes.
//
// Each step leaves the files readable, and the next writer finishes what a dead one began.
#pragma once

#include "libraw/store/dump_file.h"

// `room` is how large the segment may become.
int segment_append(struct dump_file *file, struct piece frame, bool may_rotate, uint64_t room);

// Moves every segment into the dump, one at a time so that the disk needs little more room, and
// says there what was dropped. Returns whether all are gone.
bool segments_join(struct dump_file *file, struct encoder *encoder);
