// The records which tell readers that functions are skipped.
#pragma once

#include "libraw/reader/dump.h"
#include "libraw/store/salvage.h"

// The functions are indices into the dump's. Returns how many of them the sink took.
size_t skipped_records_append(const struct dump *dump, const uint32_t *functions, size_t count,
                              enum skip_reason reason, struct encoder *encoder, frame_sink *sink,
                              void *context);
