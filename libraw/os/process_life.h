// Tells whether another process still runs the same program, with no help from that process.
//
// A pid alone comes round again, at once in a container, and means nothing in another namespace.
#pragma once

#include <stdint.h>

// All but the pid are 0 where /proc does not tell.
struct process_fingerprint {
    uint64_t pid;
    uint64_t start_ticks;
    uint64_t image; // changes at exec, wherever addresses are randomized
    uint64_t space; // stands for the namespaces of pids and time
    uint64_t boot;
};

enum life { LIFE_ENDED, LIFE_GOES_ON, LIFE_UNKNOWN };

void fingerprint_self(struct process_fingerprint *self);

// It is unknown for a process of another boot or host, or of a namespace that is out of sight.
enum life process_life(const struct process_fingerprint *other);

// Stands for this boot of this host.
uint64_t boot_fingerprint(void);
