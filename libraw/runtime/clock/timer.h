// Where ticks come from, and how they map to CLOCK_MONOTONIC.
#pragma once

#include "libraw/runtime/hooks/fast_path.h"

// One moment on both clocks.
struct anchor {
    uint64_t ticks, ns;
};

void timer_configure(void);

// Measures the counter's rate once, and joins the sampled clock of a `record` that offers one.
void timer_start(void);

// Falls back to the precise clock if the ticker has stopped or is far behind.
void timer_check_ticker(void);

uint64_t timer_now(void);
enum mode timer_mode(void);

// Sets the facts of the clock for a frame whose ticks count from `base`.
void timer_begin_frame(struct frame_facts *facts, uint64_t base);

// Measures the frame's own rate, if it has lasted long enough for that.
void timer_end_frame(struct frame_facts *facts, uint64_t base);
