// The sampled clock: a file beside the spools, into which `record` keeps storing the time.
#pragma once

#include "libraw/config/settings.h"
#include "libraw/format/format.h"
#include "libraw/os/clock.h"

// The runtime and the ticker must agree on this.
static inline enum clock_source clock_source_for(enum wanted_clock wanted) {
    bool is_counter =
        wanted == WANTED_CLOCK_BEST ? counter_is_sound() : wanted == WANTED_CLOCK_COUNTER;
    return is_counter ? CLOCK_SOURCE_COUNTER : CLOCK_SOURCE_MONOTONIC;
}
