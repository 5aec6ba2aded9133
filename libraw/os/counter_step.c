// Some counters count fast but move in large steps: AMD's jump by 10 ns at a time. Differences of
// readings then fall in narrow, evenly spaced clusters, where a fine counter gives a wide band.
#include "libraw/os/clock.h"

enum { READINGS = 192, MAX_TICKS = 512, MAX_CLUSTER_TICKS = 4 };

uint32_t counter_step(void) {
    bool was_seen[MAX_TICKS] = {0};
    for (int delay = 0; delay < READINGS; delay++) {
        uint64_t before = counter_read();
        for (int i = 0; i < delay; i++)
            __asm__ volatile("");
        uint64_t ticks = counter_read() - before;
        if (ticks < MAX_TICKS)
            was_seen[ticks] = true;
    }
    uint32_t step = MAX_TICKS, last_before = 0; // the end of the cluster before this one
    uint32_t first = 0, last = 0;
    for (uint32_t ticks = 1; ticks < MAX_TICKS + MAX_CLUSTER_TICKS; ticks++) {
        if (ticks < MAX_TICKS && was_seen[ticks]) {
            first = first ?: ticks;
            last = ticks;
            if (last - first >= MAX_CLUSTER_TICKS)
                return 1;
        } else if (first && ticks - last >= MAX_CLUSTER_TICKS - 1) {
            if (last_before && last - last_before < step)
                step = last - last_before;
            last_before = last;
            first = 0;
        }
    }
    return step < MAX_TICKS ? step : 1;
}
