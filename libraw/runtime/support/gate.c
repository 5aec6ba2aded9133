#include "libraw/runtime/support/gate.h"

// A forked child goes on from its parent's value, so that no inherited key fits.
static uint64_t last_gate;

void gate_move(void) {
    process_page.gate = last_gate += GATE_STEP;
}
