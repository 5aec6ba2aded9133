// The least that a tracer can cost if it reads the clock at every entry and exit: one reading and
// one store, into a ring that stays in the cache. Preload it.
#include <stdint.h>

#define PER_THREAD static _Thread_local __attribute__((tls_model("initial-exec")))

enum { SLOTS = 64 };

PER_THREAD volatile struct {
    void *function;
    uint64_t ticks;
} ring[SLOTS];
PER_THREAD unsigned next;

static inline uint64_t read_counter(void) {
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#else
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#endif
}

static inline void store(void *function) {
    unsigned slot = next++ % SLOTS;
    ring[slot].function = function;
    ring[slot].ticks = read_counter();
}

void __cyg_profile_func_enter(void *function, void *call_site) {
    (void)call_site;
    store(function);
}

void __cyg_profile_func_exit(void *function, void *call_site) {
    (void)call_site;
    store(function);
}
