// A thread's events, in batches: balanced entries and exits, and marks, in nanoseconds.
//
// Every entry has its exit, whatever happened to the program or the dump, and time never goes back.
// Spans come twice: as entries and exits that nest with the calls, for trees; and as
// EVENT_SPAN_BEGIN and EVENT_SPAN_END at their true times, for timelines.
#pragma once

#include "libraw/reader/open_calls.h"
#include "libraw/reader/stretch.h"

// Reads one stretch at a time. Decoders share only the dump, so each may run on a core of its own.
struct decoder;

// With `raw_times`, work_ns keeps step with time_ns.
struct decoder *decoder_new(const struct dump *dump, bool raw_times, struct findings *findings);
void decoder_start(struct decoder *decoder, uint32_t index);
void decoder_start_stretch(struct decoder *decoder, struct stretch stretch);

// Call it until the batch `is_last`.
void decoder_next(struct decoder *decoder, struct batch *batch);

// What was open when the thread was last heard of, which was at `*end_ns`. It plays few frames,
// and is valid until the decoder's next call. A call that goes on with EVENT_RESUME began earlier
// than it says. With --keep-last a time may lie before the origin, so use only differences.
const struct open_calls *decoder_final_stack(struct decoder *decoder, uint32_t thread,
                                             uint64_t *end_ns);

void decoder_free(struct decoder *decoder);

// Returns whether to go on.
typedef bool batch_sink(void *context, const struct batch *batch);

// Passes the batches of the given stretches to the sink, in order, and decodes ahead on another
// core meanwhile. Returns false if the sink did.
bool read_stretches(const struct dump *dump, const struct stretch *stretches, size_t count,
                    bool raw_times, struct findings *findings, batch_sink *sink, void *context);
