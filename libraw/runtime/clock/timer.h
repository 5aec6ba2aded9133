// Where ticks come from, and how they map to CLOCK_MONOTONIC.
#pragma once

#include "libraw/format/spool.h"
#include "libraw/os/clock.h"
#include "libraw/runtime/support/gate.h"

// What hooks read in MODE_SAMPLED.
extern HIDDEN const _Atomic uint64_t *sampled_ticks;

HIDDEN uint64_t monotonic_ns(void);

void timer_configure(enum clock_source source);

enum ticker_news { TICKER_UNCHANGED, TICKER_ENDED, TICKER_STALLED };

// Falls back to the precise clock if the ticker has stopped or is far behind. If there is news, the
// caller must move the gate.
enum ticker_news timer_check_ticker(void);

// Measures the counter's rate, and joins the sampled clock if the dump of a `record` is given and
// has one. Only the first call does anything. Needs the lock.
enum ticker_news timer_start(const char *dump_of_record);

uint64_t timer_now(void);

// The ticks at a past time of CLOCK_MONOTONIC. Needs timer_start.
uint64_t timer_ticks_at(uint64_t ns);

// The length of an interval. Needs timer_start.
uint64_t timer_ns_of(uint64_t ticks);

enum mode timer_mode(void);

// Sets the facts of the clock for a frame whose ticks count from `base`.
void timer_begin_frame(struct frame_facts *facts, uint64_t base);

// Measures the frame's own rate, if it has lasted long enough for that.
void timer_end_frame(struct frame_facts *facts, uint64_t base);
