#include "libfmt/query/portions.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "libfmt/query/filter.h"

// Starting in the middle of a thread takes a few milliseconds, and each portion's result is held in
// memory. So portions are few, but enough that a core which falls behind does not hold up the end.
enum { PORTIONS_PER_CORE = 2, MIN_PORTION_EVENTS = 1 << 20 };

struct portion {
    stretch_array stretches;
    void *state; // NULL until it has been read
    struct filter filter;
    struct findings findings;
    uint64_t end_ns;
};

struct reading {
    const struct trace *trace;
    const struct selection *selection;
    const struct portion_job *job;
    struct read_log *log;
    ARRAY(struct portion) portions;
    uint64_t total_events;
    _Atomic uint64_t done_events;
    _Atomic size_t next;
    _Atomic bool has_stopped;
    pthread_t caller;
};

static size_t count_cores(void) {
    cpu_set_t cores;
    return sched_getaffinity(0, sizeof cores, &cores) == 0 ? (size_t)CPU_COUNT(&cores) : 1;
}

static void plan_portions(struct reading *reading, const stretch_array *stretches, size_t cores) {
    uint64_t size =
        MAXIMUM(MIN_PORTION_EVENTS, reading->total_events / (cores * PORTIONS_PER_CORE));
    // A stretch that cannot be cut and is most of the work is best read in a pipeline.
    bool is_worth_it = cores > 1 && reading->total_events >= 2 * size;
    uint64_t filled = 0;
    ARRAY_PUSH(reading->portions, (struct portion){0});
    ARRAY_EACH(stretch, *stretches) {
        struct stretch rest = *stretch, front;
        for (bool is_cut = true; is_cut;) {
            if (filled >= size - size / 4) {
                ARRAY_PUSH(reading->portions, (struct portion){0});
                filled = 0;
            }
            is_cut = is_worth_it && filled + rest.event_count > size + size / 4 &&
                     stretch_split(&reading->trace->dump, &rest, size - filled, &front);
            front = is_cut ? front : rest;
            ARRAY_PUSH(ARRAY_LAST(reading->portions).stretches, front);
            filled += front.event_count;
            is_worth_it &= front.event_count <= reading->total_events / 3 * 2;
        }
    }
    while (!is_worth_it && reading->portions.count)
        free(reading->portions.items[--reading->portions.count].stretches.items);
    if (!is_worth_it) {
        ARRAY_PUSH(reading->portions, (struct portion){0});
        ARRAY_EACH(stretch, *stretches)
            ARRAY_PUSH(reading->portions.items[0].stretches, *stretch);
    }
}

// The thread that goes on from the portion into the next one, or NO_INDEX.
static uint32_t thread_at_seam(const struct reading *reading, size_t index) {
    if (index + 1 >= reading->portions.count)
        return NO_INDEX;
    const struct portion *portion = &reading->portions.items[index];
    uint32_t thread = ARRAY_LAST(portion->stretches).thread;
    return thread == portion[1].stretches.items[0].thread ? thread : NO_INDEX;
}

struct visit {
    struct reading *reading;
    struct portion *portion;
};

static bool take_batch(void *context, const struct batch *batch) {
    struct reading *reading = ((struct visit *)context)->reading;
    struct portion *portion = ((struct visit *)context)->portion;
    uint64_t done = atomic_fetch_add(&reading->done_events, batch->count);
    if (pthread_equal(pthread_self(), reading->caller))
        read_log_show_progress(reading->log, done, reading->total_events);
    portion->end_ns = MAXIMUM(portion->end_ns, batch_end_ns(batch));
    if (!filter_apply(&portion->filter, batch))
        reading->has_stopped = true;
    return !reading->has_stopped;
}

static void read_portion(struct reading *reading, size_t index) {
    const struct dump *dump = &reading->trace->dump;
    const bool raw_times = reading->selection->raw_times;
    struct portion *portion = &reading->portions.items[index];
    struct portion_ends ends = {index ? thread_at_seam(reading, index - 1) : NO_INDEX,
                                thread_at_seam(reading, index)};
    portion->state = reading->job->start(reading->job->context, ends);
    portion->filter = (struct filter){.trace = reading->trace,
                                      .selection = reading->selection,
                                      .sink = reading->job->take,
                                      .context = portion->state};
    struct visit visit = {reading, portion};
    if (reading->portions.count == 1) {
        read_stretches(dump, portion->stretches.items, portion->stretches.count, raw_times,
                       &portion->findings, take_batch, &visit);
        return;
    }
    struct decoder *decoder = decoder_new(dump, raw_times, &portion->findings);
    struct batch batch = {0};
    ARRAY_EACH(stretch, portion->stretches) {
        decoder_start_stretch(decoder, *stretch);
        for (batch.is_last = false; !batch.is_last && !reading->has_stopped;) {
            decoder_next(decoder, &batch);
            take_batch(&visit, &batch);
        }
    }
    batch_free(&batch);
    decoder_free(decoder);
}

static void *work(void *context) {
    struct reading *reading = context;
    for (size_t index; (index = reading->next++) < reading->portions.count;)
        if (!reading->portions.items[index].state)
            read_portion(reading, index);
    return NULL;
}

static void read_unread_portions(struct reading *reading, size_t cores) {
    size_t wanted = MINIMUM(cores, reading->portions.count) - 1, started = 0;
    AUTO_FREE pthread_t *helpers = allocate_zeroed(wanted, sizeof *helpers);
    reading->next = 0;
    while (started < wanted && pthread_create(&helpers[started], NULL, work, reading) == 0)
        started++;
    work(reading);
    while (started)
        pthread_join(helpers[--started], NULL);
}

// Leaves the stretches.
static void forget_portion(const struct reading *reading, struct portion *portion) {
    if (portion->state)
        reading->job->discard(portion->state);
    filter_free(&portion->filter);
    findings_free(&portion->findings);
    *portion = (struct portion){.stretches = portion->stretches};
}

// A cut may have fallen inside a tail call. Such neighbours become one portion, to be read again.
// Returns whether there were any.
static bool join_misfits(struct reading *reading) {
    struct portion *portions = reading->portions.items;
    size_t count = reading->portions.count;
    AUTO_FREE bool *is_misfit = allocate_zeroed(count, sizeof *is_misfit);
    for (size_t i = 0; i + 1 < count; i++)
        is_misfit[i] = thread_at_seam(reading, i) != NO_INDEX &&
                       !parts_meet(&portions[i].filter.parts, &portions[i + 1].filter.parts);
    for (size_t i = count; i--;) {
        if (!is_misfit[i])
            continue;
        struct portion *front = &portions[i], *back = front + 1;
        forget_portion(reading, front);
        forget_portion(reading, back);
        ARRAY_LAST(front->stretches) =
            stretch_join(ARRAY_LAST(front->stretches), back->stretches.items[0]);
        for (size_t k = 1; k < back->stretches.count; k++)
            ARRAY_PUSH(front->stretches, back->stretches.items[k]);
        free(back->stretches.items);
        memmove(back, back + 1, (--reading->portions.count - (i + 1)) * sizeof *back);
    }
    return reading->portions.count < count;
}

void portions_read(const struct trace *trace, const struct selection *selection,
                   struct read_log *log, const struct portion_job *job) {
    struct reading reading = {
        .trace = trace, .selection = selection, .job = job, .log = log, .caller = pthread_self()};
    stretch_array stretches = selection_stretches(trace, selection, &reading.total_events);
    size_t cores = count_cores();
    plan_portions(&reading, &stretches, cores);
    free(stretches.items);
    do
        read_unread_portions(&reading, cores);
    while (!reading.has_stopped && join_misfits(&reading));

    struct findings findings = {0};
    ARRAY_EACH(portion, reading.portions) {
        job->merge(job->context, portion->state, portion->filter.rules.dropped_ns);
        portion->state = NULL;
        findings_merge(&findings, &portion->findings);
        filter_take_findings(&portion->filter, &findings);
        log->end_ns = MAXIMUM(log->end_ns, portion->end_ns);
        forget_portion(&reading, portion);
        free(portion->stretches.items);
    }
    read_log_take_findings(log, selection->threads, selection->thread_count, &findings);
    read_log_hide_progress(log);
    free(reading.portions.items);
}
