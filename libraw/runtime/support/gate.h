// The gate: how threads learn that something has changed, at the cost of one comparison in a hook.
//
// Each thread has a key, which is the gate as it last saw it plus its mode. A hook subtracts the
// gate from the key, and takes the fast path only if a mode is left. So moving the gate sends every
// thread down the slow path. The gate is the sum of two words: the process's own, which fork
// zeroes, and one in the run's control page, which the recorder and `fprof ctl` move from outside.
#pragma once

#include "libraw/runtime/support/process_page.h"
#include "libraw/store/control.h"

// MODE_OFF is 0 for a program's ifunc resolvers, which run while key and gate are still all zeros.
enum mode { MODE_OFF, MODE_COUNTER, MODE_SAMPLED, MODE_PAUSED, MODE_MONOTONIC, GATE_STEP = 8 };

_Static_assert((int)GATE_STEP == GATE_OFFSET_STEP, "no move of the gate may look like a mode");

#define NO_KEY (UINT64_C(1) << 63)

// The control page is mapped over this, so that a hook finds it with no pointer. Zeros until then.
struct run_page {
    _Alignas(MAX_PAGE_BYTES) struct control_page control;
};

extern HIDDEN struct run_page run_page;

ALWAYS_INLINE uint64_t gate_now(void) {
    return atomic_load_explicit(&process_page.gate, memory_order_relaxed) +
           atomic_load_explicit(&run_page.control.gate_offset, memory_order_relaxed);
}

// Call it before replacing the control page, too. Needs the lock.
void gate_move(void);
