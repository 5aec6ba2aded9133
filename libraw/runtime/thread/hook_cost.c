#include "libraw/runtime/thread/hook_cost.h"

#include "libraw/runtime/thread/fast_path.h"

enum { ROUNDS = 8, CALLS = 256, NOWHERE = 1 };

#define OUT_OF_LINE static __attribute__((noinline))

// Copies of the hooks, which never go on to the slow path.
OUT_OF_LINE void enter(uintptr_t function) {
    struct call call = {function, (uintptr_t)__builtin_dwarf_cfa()};
    if (UNLIKELY(!fast_enter(call, HOOK_GETS_FUNCTION)))
        try_enter(call);
}

OUT_OF_LINE void leave(uintptr_t function) {
    struct call call = {function, (uintptr_t)__builtin_dwarf_cfa()};
    if (UNLIKELY(!fast_exit(call, HOOK_GETS_FUNCTION)))
        try_exit(call);
}

OUT_OF_LINE uint64_t time_calls_ns(int count) {
    uintptr_t nowhere = NOWHERE;
    __asm__("" : "+r"(nowhere)); // or the compiler would work out its hash in advance
    uint64_t start = monotonic_ns();
    for (int i = 0; i < count; i++) {
        enter(nowhere);
        leave(nowhere);
    }
    return monotonic_ns() - start;
}

// Runs the hooks into a ring that nobody reads. The best round counts: noise only adds, and
// subtracting too much is worse than too little.
static uint32_t measure(enum mode mode) {
    uint64_t ring[2 * CALLS], best = UINT64_MAX, best_empty = UINT64_MAX;
    struct call calls[2] = {0};
    struct thread_cache saved = thread_cache;
    thread_cache.ring = ring;
    thread_cache.calls = calls;
    thread_cache.capacity = 1;
    thread_cache.stack_low = 0;
    thread_cache.stack_size = UINTPTR_MAX;
    thread_cache.base = mode_ticks(mode);
    for (int round = 0; round < ROUNDS; round++) {
        for (int i = 0; i < 2 * CALLS; i++)
            ring[i] = (uint64_t)i;
        thread_cache.cursor = 0;
        uint64_t gate = gate_now();
        thread_cache.key = gate + mode;
        uint64_t empty = time_calls_ns(0), ns = time_calls_ns(CALLS);
        best = ns < best && gate == gate_now() ? ns : best; // or the hooks did nothing
        best_empty = empty < best_empty ? empty : best_empty;
    }
    thread_cache = saved;
    return best > best_empty ? (uint32_t)(((best - best_empty) << COST_SHIFT) / (2 * CALLS)) : 1;
}

// A busy neighbour slows a core by half for milliseconds on end, far longer than a measurement
// takes. So it is repeated, ever more rarely, and the lowest one holds.
uint32_t hook_cost(enum mode mode) {
    static _Atomic uint32_t costs[GATE_STEP];
    static _Atomic uint64_t times_asked[GATE_STEP];
    uint64_t asked = ++times_asked[mode];
    bool is_due = (asked & (asked - 1)) == 0; // a power of two
    if (is_due || !costs[mode]) {
        process_lock();
        if ((is_due || !costs[mode]) && id_table_put(&ids_by_address, NOWHERE, CODE_STRAY_EXIT)) {
            uint32_t cost = measure(mode);
            costs[mode] = costs[mode] && costs[mode] < cost ? costs[mode] : cost;
        }
        process_unlock();
    }
    return costs[mode];
}
