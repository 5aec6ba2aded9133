// An ordinary user gets no samples from the kernel's own code. But samples come at a fixed period
// of running time, so those that are missing can be put back: exactly where a turn on the CPU has
// at least one sample to count from, and otherwise by the balance of running time and samples.
#include "cli/record/cpu/track.h"

#include "cli/record/cpu/perf_rings.h"

// A sample may be this late without counting as missing.
enum { LATENESS_NS = SAMPLE_PERIOD_NS / 8 };

static void add_event(struct cpu_track *track, uint32_t code, uint64_t time_ns) {
    track->last_ns = MAXIMUM(track->last_ns, time_ns);
    ARRAY_PUSH(track->events, (struct track_event){track->last_ns, code});
}

static void note_state(struct cpu_track *track, uint64_t time_ns) {
    uint32_t state = track->activity;
    if (track->mode == TRACK_OFF)
        state = CPU_UNKNOWN;
    else if (track->mode == TRACK_SWITCHING && state != CPU_UNKNOWN)
        state |= CPU_IN_CALLS_ONLY;
    if (state != track->state)
        add_event(track, track->state = state, time_ns);
}

static void note_sample(struct cpu_track *track, uint32_t code, uint64_t time_ns) {
    track->owed_ns += (int64_t)(time_ns - track->unsampled_from_ns) - SAMPLE_PERIOD_NS;
    track->unsampled_from_ns = time_ns;
    track->is_turn_sampled = true;
    if (track->mode != TRACK_OFF)
        add_event(track, code, time_ns);
}

// Adds one for each whole period after the last sample, up to `margin_ns` before that time.
static void infer_samples(struct cpu_track *track, uint64_t time_ns, uint64_t margin_ns) {
    while (track->infers_kernel &&
           track->unsampled_from_ns + SAMPLE_PERIOD_NS + margin_ns <= time_ns)
        note_sample(track, CPU_CODE_KERNEL, track->unsampled_from_ns + SAMPLE_PERIOD_NS);
}

// When in a turn with no samples one was due is not known. Its end was surely in the kernel.
static void end_turn(struct cpu_track *track, uint64_t time_ns) {
    bool was_sampled = track->is_turn_sampled;
    infer_samples(track, time_ns, 0);
    uint64_t rest_ns = time_ns - MINIMUM(time_ns, track->unsampled_from_ns);
    if (track->infers_kernel && !was_sampled &&
        track->owed_ns + (int64_t)rest_ns >= SAMPLE_PERIOD_NS + LATENESS_NS)
        note_sample(track, CPU_CODE_KERNEL, time_ns);
    else
        track->owed_ns += (int64_t)rest_ns;
}

void track_set_activity(struct cpu_track *track, enum cpu_activity activity, uint64_t time_ns) {
    if (track->activity == CPU_RUNNING)
        end_turn(track, time_ns);
    track->activity = activity;
    track->unsampled_from_ns = time_ns;
    track->is_turn_sampled = false;
    note_state(track, time_ns);
}

void track_set_mode(struct cpu_track *track, enum track_mode mode, uint64_t time_ns) {
    track_catch_up(track, time_ns);
    track->mode = mode;
    note_state(track, time_ns);
}

void track_add_sample(struct cpu_track *track, uint32_t code, uint64_t time_ns) {
    time_ns = MAXIMUM(time_ns, track->unsampled_from_ns);
    if (track->infers_kernel && !track->is_turn_sampled) {
        uint64_t since_ns = time_ns - track->unsampled_from_ns;
        uint64_t missing = (since_ns - MINIMUM(since_ns, LATENESS_NS)) / SAMPLE_PERIOD_NS;
        if (missing)
            note_sample(track, CPU_CODE_KERNEL, time_ns - missing * SAMPLE_PERIOD_NS);
    }
    infer_samples(track, time_ns, SAMPLE_PERIOD_NS / 2);
    note_sample(track, code, time_ns);
}

void track_catch_up(struct cpu_track *track, uint64_t time_ns) {
    if (track->activity == CPU_RUNNING)
        infer_samples(track, time_ns, SAMPLE_PERIOD_NS / 2);
}
