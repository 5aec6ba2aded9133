#include "libraw/reader/cpu_weaver.h"

enum {
    FULL_BATCH_EVENTS = 1 << 17,
    // Events and waits are timed by different clocks, so a wait may seem to reach this far into
    // the next gap.
    CLOCK_SKEW_NS = 5000,
};

// The time up to the next event.
struct gap {
    uint64_t to_ns, work_ns;
    uint64_t stall_ns; // from here on the runtime was at work
};

void cpu_weaver_feed(struct cpu_weaver *weaver, const struct dump *dump,
                     struct cpu_weaver_options options, const struct batch *batch) {
    weaver->options = options;
    weaver->history.dump = dump;
    weaver->thread = &dump->threads.items[batch->thread];
    weaver->in = batch;
    weaver->next_event = 0;
    weaver->is_first = batch->is_first;
    if (batch->is_first) {
        weaver->depth = weaver->work_offset_ns = 0;
        weaver->has_time = false;
    }
}

static void take_item(struct cpu_weaver *weaver) {
    weaver->item = cpu_history_next(&weaver->history);
    weaver->item_ns = weaver->item.to_ns - weaver->item.from_ns;
    if (weaver->item.from_ns > weaver->options.to_ns)
        weaver->item.from_ns = UINT64_MAX;
}

static void begin_at(struct cpu_weaver *weaver, uint64_t time_ns, uint64_t work_ns) {
    weaver->time_ns = time_ns;
    weaver->work_ns = work_ns;
    weaver->has_time = true;
    cpu_history_start(&weaver->history, weaver->thread, MAXIMUM(time_ns, weaver->options.from_ns));
    take_item(weaver);
}

// The work clock runs slower than the true one by the cost of a hook, which is taken off the
// gap's start.
static void move_to(struct cpu_weaver *weaver, const struct gap *gap, uint64_t time_ns) {
    weaver->time_ns = MAXIMUM(weaver->time_ns, time_ns);
    uint64_t left_ns = gap->stall_ns - MINIMUM(gap->stall_ns, weaver->time_ns);
    weaver->work_ns = gap->work_ns - MINIMUM(left_ns, gap->work_ns - weaver->work_ns);
}

static void emit(struct cpu_weaver *weaver, enum event_kind kind, uint32_t function,
                 uint64_t extra) {
    batch_add(&weaver->out, event_of(kind, function), weaver->time_ns, weaver->work_ns, extra);
}

static bool was_recording(const struct cpu_weaver *weaver) {
    return weaver->depth || !weaver->item.in_calls_only;
}

static void add_sample(struct cpu_weaver *weaver, const struct gap *gap) {
    uint32_t function = weaver->item.function;
    bool is_runtime = function == NO_INDEX;
    if (weaver->item.from_ns >= gap->stall_ns || !was_recording(weaver) ||
        (is_runtime && !(weaver->options.raw_times && weaver->depth)))
        return;
    if (is_runtime || !weaver->options.is_estimated[function])
        function = weaver->depth ? FUNCTION_ROOT : FUNCTION_UNTRACED;
    move_to(weaver, gap, weaver->item.from_ns);
    emit(weaver, EVENT_SAMPLE, function, weaver->item.weight_ns);
}

// Whether the item is the next part of the wait that was just written.
static bool goes_on(const struct cpu_weaver *weaver) {
    const struct batch *out = &weaver->out;
    return weaver->item.kind == CPU_ITEM_WAIT && weaver->item.from_ns == weaver->time_ns &&
           out->count >= 2 &&
           out->events[out->count - 2] == event_of(EVENT_ENTER, weaver->item.function);
}

static void add_wait(struct cpu_weaver *weaver, const struct gap *gap) {
    uint64_t from_ns = MAXIMUM(weaver->item.from_ns, weaver->time_ns);
    uint64_t to_ns = MINIMUM(weaver->item.to_ns, gap->stall_ns);
    if (to_ns <= from_ns || !was_recording(weaver) ||
        to_ns - from_ns < MINIMUM((uint64_t)CLOCK_SKEW_NS, weaver->item_ns / 2))
        return;
    if (goes_on(weaver)) {
        weaver->out.count--;
    } else {
        move_to(weaver, gap, from_ns);
        emit(weaver, EVENT_ENTER, weaver->item.function, 0);
    }
    weaver->time_ns = to_ns;
    weaver->work_ns += MINIMUM(to_ns - from_ns, gap->work_ns - weaver->work_ns);
    emit(weaver, EVENT_EXIT, 0, 0);
}

// Time that was not watched counts as a call's own. Else the samples of the path's other calls
// would share it out. Returns up to when the time has been counted.
static uint64_t add_unseen(struct cpu_weaver *weaver, const struct gap *gap) {
    uint64_t period_ns = weaver->history.dump->cpu.period_ns, from_ns = weaver->item.from_ns;
    uint64_t length_ns = MINIMUM(weaver->item.to_ns, gap->to_ns) - from_ns;
    uint64_t weight_ns = MINIMUM(MAXIMUM(length_ns, period_ns), weaver->item.to_ns - from_ns);
    if (weaver->depth && from_ns < gap->stall_ns) {
        move_to(weaver, gap, from_ns);
        emit(weaver, EVENT_SAMPLE, FUNCTION_ROOT, weight_ns);
    }
    return from_ns + weight_ns;
}

// Returns false if the output filled up first.
static bool fill_gap(struct cpu_weaver *weaver, struct gap gap) {
    gap.work_ns = MAXIMUM(gap.work_ns, weaver->work_ns);
    while (weaver->item.from_ns < gap.to_ns) {
        if (weaver->out.count >= FULL_BATCH_EVENTS && !goes_on(weaver))
            return false;
        uint64_t done_ns = gap.to_ns;
        if (weaver->item.kind == CPU_ITEM_SAMPLE)
            add_sample(weaver, &gap);
        else if (weaver->item.kind == CPU_ITEM_WAIT)
            add_wait(weaver, &gap);
        else
            done_ns = add_unseen(weaver, &gap);
        if (weaver->item.to_ns <= done_ns && weaver->item.to_ns != UINT64_MAX)
            take_item(weaver);
        else
            weaver->item.from_ns = done_ns;
    }
    return true;
}

// The inner loop: copies the next event, and those after it that come before the item.
static void copy_events(struct cpu_weaver *weaver) {
    const struct batch *in = weaver->in;
    struct batch *out = &weaver->out;
    size_t first = weaver->next_event, end = first, depth = weaver->depth;
    do {
        depth += (size_t)event_enters(in->events[end]) - event_leaves(in->events[end]);
    } while (++end < in->count && in->time_ns[end] <= weaver->item.from_ns);
    size_t count = end - first;
    batch_reserve(out, count);
    memcpy(out->events + out->count, in->events + first, count * sizeof *in->events);
    memcpy(out->time_ns + out->count, in->time_ns + first, count * sizeof *in->time_ns);
    memcpy(out->extra + out->count, in->extra + first, count * sizeof *in->extra);
    for (size_t i = 0; i < count; i++)
        out->work_ns[out->count + i] = in->work_ns[first + i] + weaver->work_offset_ns;
    out->count += count;
    weaver->next_event = end;
    weaver->depth = depth;
    weaver->time_ns = out->time_ns[out->count - 1];
    weaver->work_ns = out->work_ns[out->count - 1];
}

// A lead-in only says what is open, at times that an earlier stretch has covered.
static void copy_lead_in(struct cpu_weaver *weaver) {
    if (!weaver->in->count)
        return;
    weaver->item.from_ns = UINT64_MAX;
    copy_events(weaver);
    begin_at(weaver, weaver->time_ns, weaver->work_ns);
}

static bool weave_events(struct cpu_weaver *weaver) {
    const struct batch *in = weaver->in;
    for (size_t i; (i = weaver->next_event) < in->count; copy_events(weaver)) {
        if (!weaver->has_time) {
            begin_at(weaver, MINIMUM(weaver->thread->start_ns, in->time_ns[i]), in->work_ns[i]);
            weaver->work_offset_ns = in->time_ns[i] - weaver->time_ns;
        }
        bool is_stall = event_kind(in->events[i]) == EVENT_STALL;
        if (!fill_gap(weaver, (struct gap){in->time_ns[i], in->work_ns[i] + weaver->work_offset_ns,
                                           is_stall ? in->extra[i] : in->time_ns[i]}) ||
            (in->is_lead_out && !i && weaver->out.count)) // a lead-out must be a batch of its own
            return false;
    }
    return true;
}

static bool weave_end(struct cpu_weaver *weaver) {
    const struct thread *thread = weaver->thread;
    if (!weaver->has_time) { // the thread has no events, or the stretch lies after them all
        uint64_t from_ns = thread->start_ns;
        if (thread->frame_count) {
            const struct frame_place *frames = weaver->history.dump->frames.items;
            from_ns =
                MAXIMUM(from_ns, frames[thread->first_frame + thread->frame_count - 1].end_ns);
        }
        begin_at(weaver, from_ns, 0);
    }
    uint64_t to_ns = thread->alive_ns;
    if (to_ns > weaver->time_ns &&
        !fill_gap(weaver, (struct gap){to_ns, weaver->work_ns + to_ns - weaver->time_ns, to_ns}))
        return false;
    if (thread->cpu.unsampled_ns && to_ns >= weaver->time_ns) {
        weaver->work_ns += to_ns - weaver->time_ns;
        weaver->time_ns = to_ns;
        emit(weaver, EVENT_SAMPLE, FUNCTION_UNTRACED, thread->cpu.unsampled_ns);
    }
    return true;
}

const struct batch *cpu_weaver_next(struct cpu_weaver *weaver) {
    const struct batch *in = weaver->in;
    struct batch *out = &weaver->out;
    if (!in)
        return NULL;
    out->count = 0;
    if (in->is_lead_in)
        copy_lead_in(weaver);
    if (weave_events(weaver) && (!in->is_last || in->is_lead_out || weave_end(weaver)))
        weaver->in = NULL;
    out->thread = in->thread;
    out->track = in->track;
    out->marks = in->marks;
    out->is_first = weaver->is_first;
    out->is_lead_in = in->is_lead_in;
    out->is_last = in->is_last && !weaver->in;
    out->is_lead_out = in->is_lead_out && !weaver->in;
    weaver->is_first = false;
    return out;
}

void cpu_weaver_free(struct cpu_weaver *weaver) {
    cpu_history_free(&weaver->history);
    weaver->out.marks.items = NULL;
    batch_free(&weaver->out);
}
