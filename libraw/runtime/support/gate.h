// The gate: how threads learn that something has changed, at the cost of one comparison in a hook.
//
// Each thread has a key, which is the gate as it last saw it plus its mode. A hook subtracts the
// gate from the key, and takes the fast path only if a mode is left. So moving the gate sends every
// thread down the slow path. So does fork, which zeroes it.
#pragma once

#include "libraw/runtime/support/process_page.h"

// MODE_OFF is 0 for a program's ifunc resolvers, which run while key and gate are still all zeros.
enum mode { MODE_OFF, MODE_COUNTER, MODE_SAMPLED, MODE_PAUSED, MODE_MONOTONIC, GATE_STEP = 8 };

#define NO_KEY (UINT64_C(1) << 63)

ALWAYS_INLINE uint64_t gate_now(void) {
    return atomic_load_explicit(&process_page.gate, memory_order_relaxed);
}

// Needs the lock.
void gate_move(void);
