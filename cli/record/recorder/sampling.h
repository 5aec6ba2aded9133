// Gives the sampler of --cpu its turns on the recorder's thread.
#pragma once

#include "cli/record/cpu/sampler.h"
#include "cli/record/run_dump.h"
#include "cli/record/watch/processes.h"

struct sampling {
    struct sampler *sampler; // NULL without --cpu
    struct run_dump *dump;
    const struct processes *processes;
    const struct control *control;
    bool began_paused;

    uint32_t orders; // the control page's count, at the last drain
    uint64_t due_ns;
};

// Drains the kernel's rings if that is due. With `flush` it always does, and writes all that it
// has. Returns when the next turn is due.
uint64_t sampling_take_turn(struct sampling *sampling, uint64_t now_ns, bool flush);
