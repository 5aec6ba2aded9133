// `record --cpu`: takes the kernel's samples and context switches for every thread and process of
// the run, and writes them to the dump as CPU records. The program takes no part in it.
//
// One thread at a time may use a sampler, and it must be the one that uses `held`.
#pragma once

#include "cli/record/cpu/tasks.h"
#include "libraw/store/salvage.h"

// The rings are large enough for this long between two drains.
enum { SAMPLER_DRAIN_NS = 10000000 };

struct sampler_hooks {
    frame_sink *sink;
    state_source *state_of; // nothing is kept of a process while it is paused
    void *context;
};

// The program must not have called exec yet. Returns NULL, with an error, if the kernel refuses.
struct sampler *sampler_open(pid_t program, struct held_modules *held, struct messages *messages);

// Empties the kernel's rings. It writes about twice a second, or now if `flush` is set.
void sampler_drain(struct sampler *sampler, const struct sampler_hooks *hooks, bool flush);

// Takes NULL too.
void sampler_close(struct sampler *sampler);
