#include "cli/record/cpu/sampler.h"

#include "cli/record/cpu/track_writer.h"
#include "libraw/os/clock.h"

enum { WRITE_EVERY_NS = 500000000, WRITE_EVERY_RECORDS = 1 << 16 };

struct sampler {
    struct perf_rings rings;
    struct tasks tasks;
    struct track_writer writer;
    struct encoder encoder;
    uint64_t drained_ns;
    size_t unwritten_records;
    uint64_t reported_lost;
};

struct sampler *sampler_open(pid_t program, struct held_modules *held, struct messages *messages) {
    struct sampler *sampler = allocate_zeroed(1, sizeof *sampler);
    if (!perf_rings_open(&sampler->rings, program, messages)) {
        sampler_close(sampler);
        return NULL;
    }
    sampler->tasks.code.held = held;
    sampler->tasks.code.started_ns = kernel_clock_ns(CLOCK_REALTIME);
    sampler->tasks.infers_kernel = !sampler->rings.samples_kernel;
    sampler->tasks.written_ns = sampler->drained_ns = kernel_clock_ns(CLOCK_MONOTONIC);
    sampler->writer.code = &sampler->tasks.code;
    sampler->writer.encoder = &sampler->encoder;
    return sampler;
}

static void write_tracks(struct sampler *sampler, const struct sampler_hooks *hooks) {
    struct tasks *tasks = &sampler->tasks;
    struct track_writer *writer = &sampler->writer;
    writer->from_ns = tasks->written_ns;
    writer->to_ns = tasks->written_ns = sampler->drained_ns;
    writer->sink = hooks->sink;
    writer->context = hooks->context;
    ARRAY_EACH(track, tasks->tracks) {
        track_catch_up(track, writer->to_ns);
        track_writer_add(writer, track);
    }
    track_writer_flush(writer);
    tasks_forget_ended(tasks);
    sampler->unwritten_records = 0;
}

static void report_lost(struct sampler *sampler, const struct sampler_hooks *hooks, uint64_t lost) {
    if (lost <= sampler->reported_lost)
        return;
    struct notice_facts notice = {NOTICE_LOST_SAMPLES, .number = lost - sampler->reported_lost};
    hooks->sink(hooks->context, encode_notice(&sampler->encoder, &notice));
    sampler->reported_lost = lost;
}

void sampler_drain(struct sampler *sampler, const struct sampler_hooks *hooks, bool flush) {
    // The time is read before the rings are. A record that is then missed, because it was still
    // being written, cannot have caused any that is taken.
    uint64_t now_ns = kernel_clock_ns(CLOCK_MONOTONIC);
    perf_rings_read(&sampler->rings, now_ns);
    tasks_update(&sampler->tasks, &sampler->rings, sampler->drained_ns, hooks->state_of,
                 hooks->context);
    sampler->drained_ns = now_ns;
    sampler->unwritten_records += sampler->rings.records.count;
    if (!flush && now_ns - sampler->tasks.written_ns < WRITE_EVERY_NS &&
        sampler->unwritten_records < WRITE_EVERY_RECORDS)
        return;
    write_tracks(sampler, hooks);
    // Asking the kernel interrupts every thread that runs, so it is left for a flush.
    report_lost(sampler, hooks,
                MAXIMUM(sampler->tasks.lost_records, flush ? perf_rings_lost(&sampler->rings) : 0));
}

void sampler_close(struct sampler *sampler) {
    if (!sampler)
        return;
    perf_rings_close(&sampler->rings);
    tasks_free(&sampler->tasks);
    track_writer_free(&sampler->writer);
    encoder_release(&sampler->encoder);
    free(sampler);
}
