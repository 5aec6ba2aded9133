#include "libfmt/writers/terminal/advice.h"
#include "libfmt/profile/cpu_time.h"
#include "libfmt/query/sampled.h"
#include "libfmt/text/units.h"

#include "libfmt/writers/terminal/summary.h"

enum { MIN_WAITING_NS = 10000000 };
enum { MIN_OVERHEAD_NS = 10000000 };

// The total includes waiting, which would hide the hooks of the threads that work.
static bool hooks_dominate(const struct ranking *ranking) {
    const struct dump *dump = &ranking->trace->dump;
    uint64_t cpu_ns = 0;
    bool knows_cpu = true;
    ARRAY_EACH(share, ranking->threads) {
        const struct thread *thread = &dump->threads.items[share->thread];
        cpu_ns += share->has_calls ? thread->cpu_ns : 0;
        knows_cpu &= thread->wall_ns > 0 || !share->has_calls;
    }
    uint64_t hooks_ns = 2 * ranking->calls * hook_disturbance(&dump->clock) >> COST_SHIFT;
    uint64_t spared_ns = hooks_ns - (2 * ranking->calls * dump->clock.hook_cost >> COST_SHIFT);
    uint64_t overhead_ns = ranking->subtracted_ns + (ranking->subtracted_ns ? spared_ns : 0);
    if (MINIMUM(hooks_ns, overhead_ns) < MIN_OVERHEAD_NS)
        return false;
    cpu_ns += spared_ns;
    return overhead_ns > ranking->total_ns ||
           (knows_cpu && overhead_ns > cpu_ns / 2 && hooks_ns > cpu_ns / 4);
}

void advice_put(const struct ranking *ranking, const struct screen *screen) {
    if (!hooks_dominate(ranking))
        return;
    note_put(screen, "Hooks dominate this run%s. For truer times, build and record like this:",
             ranking->selection->thread_count > 1 ? ", and lengthen any wait for another thread"
                                                  : "");
    fputs("  cc -O2 -g $(fprof flags cc) ...\n"
          "  fprof record --max-overhead 5% -- ...\n",
          screen->out);
}

// With --cpu, the waits are rows. Without it, only the threads' CPU times give them away.
void advice_put_on_waiting(const struct ranking *ranking, const struct screen *screen) {
    const struct dump *dump = &ranking->trace->dump;
    uint64_t waiting_ns = 0;
    ARRAY_EACH(line, ranking->lines)
        waiting_ns += is_wait(line->function) ? line->values[COLUMN_SELF] : 0;
    ARRAY_EACH(share, ranking->threads)
        if (!dump_has_cpu(dump) && cpu_time_shows_waiting(dump, share))
            waiting_ns += share->work_ns - dump->threads.items[share->thread].cpu_ns;
    if (waiting_ns < MIN_WAITING_NS || waiting_ns <= ranking->total_ns / 2)
        return;
    if (!dump_has_cpu(dump))
        note_put(screen, "Most of this is waiting; after record --cpu, --on-cpu leaves it out.");
    else if (waiting_ns < ranking->total_ns || !ranking->selection->has_focus)
        note_put(screen, "%s of this is waiting; --on-cpu leaves it out.",
                 format_percent(waiting_ns, ranking->total_ns).text);
}
