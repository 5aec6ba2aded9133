// What one hook adds to the interval around it, measured here and now so that readers can take
// it out again.
#pragma once

#include "libraw/runtime/support/gate.h"

// In nanoseconds, shifted by COST_SHIFT. Asked once for each frame: from the slow path only,
// without the lock.
uint32_t hook_cost(enum mode mode);
