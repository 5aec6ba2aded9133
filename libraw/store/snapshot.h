// Saves a live dump as it stands, spools and segments included, as an ordinary dump. It only reads
// the run's files and takes no lock, so no process of the run waits for it.
#pragma once

#include "libraw/format/encoder.h"

// The file appears at `target` whole or not at all. Returns 0 or a negative errno.
int snapshot_save(const char *dump_path, const char *target, struct encoder *encoder);
