// The sampled clock: a file beside the spools, into which `record` keeps storing the time.
#pragma once

#include "libraw/config/settings.h"
#include "libraw/format/format.h"
#include "libraw/os/clock.h"

#define TICKER_FILE "/ticker"
#define TICKER_STOPPED UINT64_MAX

struct ticker_page {
    _Atomic uint64_t ticks;
    uint32_t tick_ns;
    uint32_t clock_source;
    _Atomic bool has_failed; // it stopped before `record` was done with it
};

// The runtime and the ticker must agree on this.
static inline enum clock_source clock_source_for(enum wanted_clock wanted) {
    bool is_counter =
        wanted == WANTED_CLOCK_BEST ? counter_is_sound() : wanted == WANTED_CLOCK_COUNTER;
    return is_counter ? CLOCK_SOURCE_COUNTER : CLOCK_SOURCE_MONOTONIC;
}
