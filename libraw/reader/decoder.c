// Turns a thread's frames into batches: skips the events that it has seen, and bridges those that
// are lost.
#include "libraw/reader/columns.h"

struct decoder {
    const struct dump *dump;
    struct findings *findings;
    struct inflater inflater;
    struct events_head head;
    struct nesting nesting;

    uint32_t extent, extent_end;
    uint64_t offset, next_event, alive_ns;
    bool is_first, has_time;
    struct columns columns;
};

struct decoder *decoder_new(const struct dump *dump, bool raw_times, struct findings *findings) {
    struct decoder *decoder = allocate_zeroed(1, sizeof *decoder);
    struct columns *columns = &decoder->columns;
    decoder->dump = columns->dump = dump;
    decoder->findings = columns->findings = findings;
    columns->nesting = &decoder->nesting;
    columns->head = &decoder->head;
    if (!raw_times) {
        columns->debts = allocate_zeroed(dump->functions.count, sizeof *columns->debts);
        columns->debt_threads =
            allocate_zeroed(dump->functions.count, sizeof *columns->debt_threads);
    }
    return decoder;
}

void decoder_start(struct decoder *decoder, uint32_t index) {
    const struct thread *thread = &decoder->dump->threads.items[index];
    decoder->columns.thread = index;
    decoder->extent = thread->first_extent;
    decoder->extent_end = thread->first_extent + thread->extent_count;
    decoder->offset = decoder->dump->extents.items[decoder->extent].offset;
    decoder->next_event = decoder->columns.token = decoder->alive_ns = 0;
    decoder->is_first = true;
    decoder->has_time = decoder->columns.is_resuming = false;
    decoder->nesting.time_ns = thread->start_ns;
    decoder->nesting.work = 0;
    nesting_reserve(&decoder->nesting, 0);
}

// Closes what the lost events may have closed, and opens what the frame says is open.
static void bridge_gap(struct decoder *decoder, uint64_t start_ns) {
    struct nesting *nesting = &decoder->nesting;
    const struct events_head *head = &decoder->head;
    uint64_t lost = head->first_event - decoder->next_event, from_ns = nesting->time_ns;
    uint32_t untold = head->depth - (uint32_t)head->stack.count;
    uint32_t known = nesting->unknown_at ? nesting->unknown_at - 1 : nesting->depth;
    // The stack cannot have dipped lower than this and come back in so few events.
    uint64_t both = (uint64_t)known + head->depth, untouched = both > lost ? (both - lost) / 2 : 0;
    uint32_t kept = (uint32_t)MINIMUM(untouched, MINIMUM(known, untold));
    nesting_cut(nesting, EVENT_SUSPEND, kept, 0);
    if (decoder->has_time) {
        nesting_enter(nesting, EVENT_RESUME, FUNCTION_LOST, 0);
        nesting_pass_until(nesting, start_ns);
        nesting_leave(nesting, EVENT_SUSPEND, 0);
    }
    decoder->findings->lost_events += lost;
    decoder->findings->lost_ns += nesting->time_ns - from_ns;
    nesting_pass_until(nesting, start_ns);
    decoder->next_event = head->first_event;
    decoder->columns.token = 0;
    decoder->columns.is_resuming = false;

    if (untold > kept) {
        nesting_enter(nesting, EVENT_RESUME, FUNCTION_UNKNOWN, 0);
        nesting->unknown_at = nesting->depth;
        nesting->unknown_count = untold - kept;
    }
    for (size_t call = 0, span = 0; call < head->stack.count || span < head->spans.count;) {
        if (span < head->spans.count && head->spans.items[span].depth <= untold + call)
            nesting_begin_span(nesting, EVENT_RESUME, head->spans.items[span++].id, 0);
        else
            nesting_enter(nesting, EVENT_RESUME, head->stack.items[call++], 0);
    }
}

static void take_frame(struct decoder *decoder) {
    const struct events_head *head = &decoder->head;
    uint64_t clock_offset_ns =
        decoder->dump->threads.items[decoder->columns.thread].clock_offset_ns;
    uint64_t start_ns = head->start_ns + clock_offset_ns;
    nesting_reserve(&decoder->nesting, head->event_count + head->stack.count + 1);
    if (head->first_event > decoder->next_event || (!decoder->has_time && head->depth))
        bridge_gap(decoder, start_ns);
    columns_play(&decoder->columns, start_ns, decoder->next_event - head->first_event);
    decoder->next_event = MAXIMUM(decoder->next_event, head->first_event + head->event_count);
    decoder->alive_ns = MAXIMUM(decoder->alive_ns, head->alive_ns + clock_offset_ns);
    decoder->has_time = true;
}

// Returns false when the thread has no more frames.
static bool read_frame(struct decoder *decoder, struct batch *batch) {
    const struct dump *dump = decoder->dump;
    while (decoder->extent < decoder->extent_end) {
        const struct extent *extent = &dump->extents.items[decoder->extent];
        struct record record;
        bool intact = inflate_record(&decoder->inflater, &dump->sources.items[extent->source],
                                     decoder->offset, &batch->content, &record) &&
                      record.kind == RECORD_EVENTS &&
                      events_head_unpack(&decoder->head, record.head, dump, NULL) &&
                      columns_load(&decoder->columns, &decoder->inflater, record.body) &&
                      decoder->nesting.depth <= MAX_DEPTH &&
                      decoder->nesting.open.count <= MAX_DEPTH;
        uint64_t size = record.frame_size ?: extent->end - decoder->offset;
        if (!intact)
            findings_add_damage(decoder->findings,
                                (struct damage){extent->source, decoder->offset, size});
        decoder->offset += size;
        if (decoder->offset >= extent->end && ++decoder->extent < decoder->extent_end)
            decoder->offset = extent[1].offset;
        if (intact)
            return true;
    }
    return false;
}

static void end_thread(struct decoder *decoder, const struct thread *thread) {
    struct nesting *nesting = &decoder->nesting;
    if (thread->event_count > decoder->next_event)
        decoder->findings->lost_events += thread->event_count - decoder->next_event;
    decoder->findings->unfinished_calls += nesting->depth;
    decoder->findings->unfinished_spans += nesting->open.count;
    nesting_pass_until(nesting, decoder->alive_ns);
    nesting_cut(nesting, EVENT_ABANDON, 0, 0);
}

void decoder_next(struct decoder *decoder, struct batch *batch) {
    const struct thread *thread = &decoder->dump->threads.items[decoder->columns.thread];
    const struct events_head *head = &decoder->head;
    batch->thread = decoder->columns.thread;
    batch->is_first = decoder->is_first;
    batch->count = batch->marks.count = 0;
    batch->track =
        (struct track){decoder->dump->processes.items[thread->process].pid, thread->tid, ""};
    decoder->is_first = false;
    decoder->nesting.batch = batch;
    if (read_frame(decoder, batch)) {
        batch->track = (struct track){head->track_pid ?: batch->track.pid,
                                      head->track_tid ?: batch->track.tid, head->track_name};
        take_frame(decoder);
    }
    batch->is_last = decoder->extent == decoder->extent_end;
    if (batch->is_last)
        end_thread(decoder, thread);
}

void decoder_free(struct decoder *decoder) {
    inflater_free(&decoder->inflater);
    events_head_free(&decoder->head);
    nesting_free(&decoder->nesting);
    free(decoder->columns.effects.items);
    free(decoder->columns.debts);
    free(decoder->columns.debt_threads);
    free(decoder);
}
