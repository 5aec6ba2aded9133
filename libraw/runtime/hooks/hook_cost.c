#include "libraw/runtime/hooks/hook_cost.h"

#include "libraw/runtime/hooks/hooks.h"
#include "libraw/runtime/process/process.h"

enum { ROUNDS = 8, CALLS = 256, NOWHERE = 1 };

static __attribute__((noinline)) uint64_t time_calls_ns(int count) {
    uint64_t start = monotonic_ns();
    for (int i = 0; i < count; i++) {
        hook_enter((void *)NOWHERE, NULL);
        hook_exit((void *)NOWHERE, NULL);
    }
    return monotonic_ns() - start;
}

// Runs the real hooks into a ring that nobody reads. The best round counts: noise only adds, and
// subtracting too much is worse than too little.
static uint32_t measure(enum mode mode) {
    uint64_t ring[2 * CALLS], best = UINT64_MAX, best_empty = UINT64_MAX;
    struct call calls[2] = {0};
    struct local saved = local;
    local.ring = ring;
    local.calls = calls;
    local.capacity = 1;
    local.base = mode_ticks(mode);
    local.key = process_page.gate + mode;
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < 2 * CALLS; i++)
            ring[i] = (uint64_t)i;
        local.cursor = 0;
        uint64_t empty = time_calls_ns(0), ns = time_calls_ns(CALLS);
        best = ns < best ? ns : best;
        best_empty = empty < best_empty ? empty : best_empty;
    }
    local = saved;
    return best > best_empty ? (uint32_t)(((best - best_empty) << COST_SHIFT) / (2 * CALLS)) : 1;
}

uint32_t hook_cost(enum mode mode) {
    static _Atomic uint32_t costs[GATE_STEP];
    if (!costs[mode]) {
        process_lock();
        if (!costs[mode] && id_table_put(&hot.ids_by_address, NOWHERE, CODE_STRAY_EXIT))
            costs[mode] = measure(mode);
        process_unlock();
    }
    return costs[mode];
}
