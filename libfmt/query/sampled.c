#include "libfmt/query/sampled.h"

#include "libfmt/text/units.h"

// Less than this is not worth a word.
enum { MIN_UNTRACED_NS = 50000000, MIN_UNTRACED_PERCENT = 10 };

// Starting and ending take some CPU time where no hook runs.
enum { PROCESS_START_NS = 5000000, THREAD_START_NS = 100000 };

// A sample may name a piece of a traced function that has no hook of its own, such as its cold
// part. The symbol tells, since it is the same for all the pieces.
bool *sampled_find_estimated(const struct trace *trace) {
    const struct dump *dump = &trace->dump;
    bool *is_estimated = allocate_zeroed(dump->functions.count, sizeof *is_estimated);
    is_estimated[FUNCTION_KERNEL] = is_estimated[FUNCTION_UNTRACED] = true;
    struct index_map traced = {0};
    for (uint32_t i = PSEUDO_FUNCTIONS; i < dump->functions.count; i++) {
        const struct function *function = &dump->functions.items[i];
        is_estimated[i] = trace_skips(trace, i) || function->is_sampled;
        if (!is_estimated[i] && function->kind == FUNCTION_CODE)
            index_map_add(&traced, function->module,
                          (uintptr_t)symbols_names(trace->symbols, i)->raw, i);
    }
    for (uint32_t i = PSEUDO_FUNCTIONS; i < dump->functions.count; i++)
        if (is_estimated[i] && !trace_skips(trace, i))
            is_estimated[i] =
                index_map_get(&traced, dump->functions.items[i].module,
                              (uintptr_t)symbols_names(trace->symbols, i)->raw) == NO_INDEX;
    index_map_free(&traced);
    return is_estimated;
}

bool sampled_covers(const struct dump *dump, const uint32_t *threads, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (!dump->threads.items[threads[i]].cpu.piece_count)
            return false;
    return dump_has_cpu(dump);
}

// A thread that was killed may have run all the time since its CPU time was last noted.
static uint64_t most_cpu_ns(const struct thread *thread) {
    uint64_t life_ns = thread->alive_ns - thread->start_ns;
    return thread->cpu_ns + life_ns - MINIMUM(life_ns, thread->wall_ns);
}

static void mention_untraced_time(const struct dump *dump, struct messages *messages) {
    uint64_t all_ns = 0, traced_ns = PROCESS_START_NS * dump->processes.count;
    ARRAY_EACH(run, dump->runs)
        all_ns += run->cpu_ns;
    ARRAY_EACH(thread, dump->threads)
        traced_ns += THREAD_START_NS + most_cpu_ns(thread);
    uint64_t untraced_ns = all_ns - MINIMUM(all_ns, traced_ns);
    if (untraced_ns >= MIN_UNTRACED_NS && untraced_ns >= all_ns / 100 * MIN_UNTRACED_PERCENT)
        warn_user(messages,
                  "about %s of CPU time (%s) went to threads with no traced calls, or came before "
                  "a thread's first; record --cpu shows it",
                  format_duration(untraced_ns).text, format_percent(untraced_ns, all_ns).text);
}

// The kernel's records may reach the dump a moment after the events, or be dropped before them.
static bool was_unwatched(const struct dump *dump, const struct thread *thread,
                          const struct run *run) {
    if (!run->end_ns || thread->alive_ns - thread->start_ns < MIN_UNTRACED_NS)
        return false;
    return (!thread->cpu.piece_count && !dump->has_dropped) ||
           thread->alive_ns - thread->clock_offset_ns > run->end_ns + MIN_UNTRACED_NS;
}

static void warn_of_unwatched(const struct dump *dump, struct messages *messages) {
    AUTO_FREE bool *has_records = allocate_zeroed(dump->runs.count, sizeof *has_records);
    ARRAY_EACH(place, dump->cpu_records)
        if (place->run != NO_INDEX)
            has_records[place->run] = true;
    size_t count = 0;
    ARRAY_EACH(thread, dump->threads) {
        uint32_t run = dump->processes.items[thread->process].run;
        count += run != NO_INDEX && has_records[run] &&
                 was_unwatched(dump, thread, &dump->runs.items[run]);
    }
    if (count)
        warn_user(messages,
                  "--cpu missed some or all of %s, whose waiting and libraries then count as self "
                  "time: it ends with record (see --wait-all), and takes a thread in another PID "
                  "namespace for a second one with no hooks",
                  format_count(count, "thread").text);
}

void sampled_advise(const struct dump *dump, struct messages *messages) {
    if (dump_has_cpu(dump) && !dump->event_count)
        warn_user(messages, "no calls were traced, so this is a flat profile from samples; for the "
                            "call tree and counts, build with $(fprof flags)");
    else if (dump_has_cpu(dump))
        warn_of_unwatched(dump, messages);
    else if (!dump->has_dropped)
        mention_untraced_time(dump, messages);
}
