// Reads the heads of a dump's CPU records, and ties what they describe to the dump's threads.
#pragma once

#include "libraw/reader/dump.h"

// Call it once all other records have been surveyed, while times still count from 1970. It adds the
// sampled functions and the threads and processes that have no events, and extends every thread to
// the whole time for which it was watched.
void cpu_index_build(struct dump *dump);
