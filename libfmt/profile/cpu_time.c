#include "libfmt/profile/cpu_time.h"

enum { MIN_WAIT_NS = 5000000, DOUBT_DIVISOR = 20 }; // a figure may be off by a twentieth

// How much of the share may lie after the last measurement.
static uint64_t unmeasured_ns(const struct thread *thread, const struct thread_share *share) {
    uint64_t measured_until_ns = thread->has_dropped ? 0 : thread->start_ns + thread->wall_ns;
    return MINIMUM(share->true_ns, share->end_ns - MINIMUM(share->end_ns, measured_until_ns));
}

uint64_t cpu_time_of(const struct profile *profile) {
    if (profile->knows_cpu)
        return profile->cpu_ns;
    uint64_t cpu_ns = 0, doubt_ns = 0;
    ARRAY_EACH(share, profile->threads) {
        const struct thread *thread = &profile->trace->dump.threads.items[share->thread];
        uint64_t after_ns = unmeasured_ns(thread, share), within_ns = share->true_ns - after_ns;
        uint64_t outside_ns = thread->wall_ns - MINIMUM(thread->wall_ns, within_ns);
        cpu_ns += thread->cpu_ns;
        doubt_ns += after_ns + MINIMUM(outside_ns, thread->cpu_ns);
    }
    if (profile->dropped_ns ||
        doubt_ns > (profile->total_ns + profile->subtracted_ns) / DOUBT_DIVISOR)
        return 0;
    return MINIMUM(cpu_ns - MINIMUM(cpu_ns, profile->subtracted_ns), profile->total_ns);
}

bool cpu_time_shows_waiting(const struct dump *dump, const struct thread_share *share) {
    const struct thread *thread = &dump->threads.items[share->thread];
    return share->work_ns >= MIN_WAIT_NS &&
           thread->cpu_ns + unmeasured_ns(thread, share) < share->work_ns / 2;
}
