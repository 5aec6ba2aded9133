// Reads the head of a frame of events and steps over its body, so that opening a dump costs a small
// part of reading its events.
#pragma once

#include "libraw/reader/inflater.h"

// Like inflate_record, but leaves the body empty and unchecked. Returns false for other kinds, for
// small frames, for a head with no checksum of its own, and unless another frame follows.
bool inflate_head(struct inflater *inflater, const struct source *source, uint64_t offset,
                  byte_array *content, struct record *record);
