#include "libraw/runtime/support/gate.h"

struct run_page run_page;

// No old key may ever fit again. So this starts beyond the reach of the control page's word alone,
// goes on in a forked child, and takes in that word, which is about to vanish if the page is.
static uint64_t last_gate = UINT64_C(1) << 48;

void gate_move(void) {
    process_page.gate = last_gate += GATE_STEP + run_page.control.gate_offset;
}
