// Turns a stretch of a thread's frames into batches: skips the events that it has seen, and bridges
// those that are lost. Up to the last step, times are on the recording machine's monotonic clock.
#include "libraw/reader/events.h"
#include "libraw/reader/player.h"
#include "libraw/reader/rejoin.h"

enum phase {
    PHASE_LEAD_IN, // the stretch starts in the middle of its thread
    PHASE_DROPPED, // the events are from before the time that --keep-last has kept
    PHASE_FRAMES,
    PHASE_LEAD_OUT,
};

struct decoder {
    const struct dump *dump;
    struct findings *findings;
    struct inflater inflater;
    struct events_head head;
    struct nesting nesting;
    struct open_calls open; // only before PHASE_FRAMES
    lead_frames lead;

    const struct thread *thread;
    struct stretch stretch; // what is left of it
    enum phase phase;
    uint64_t start_ns, alive_ns;
    uint64_t next_event;
    bool is_first, has_played;
    struct player player;
};

struct decoder *decoder_new(const struct dump *dump, bool raw_times, struct findings *findings) {
    struct decoder *decoder = allocate_zeroed(1, sizeof *decoder);
    decoder->dump = dump;
    decoder->findings = findings;
    player_init(&decoder->player, dump, &decoder->nesting, raw_times);
    return decoder;
}

void decoder_start_stretch(struct decoder *decoder, struct stretch stretch) {
    const struct thread *thread = decoder->thread = &decoder->dump->threads.items[stretch.thread];
    decoder->stretch = stretch;
    decoder->phase = thread->has_dropped ? PHASE_DROPPED : PHASE_FRAMES;
    if (!stretch.starts_thread && stretch.first_frame < stretch.end_frame)
        decoder->phase = PHASE_LEAD_IN;
    decoder->start_ns = thread->start_ns - thread->clock_offset_ns;
    decoder->next_event = decoder->alive_ns = 0;
    decoder->is_first = true;
    decoder->has_played = false;
    nesting_start(&decoder->nesting, thread->has_dropped ? 0 : decoder->start_ns,
                  thread->clock_offset_ns);
    player_forget_unpaid(&decoder->player);
    player_forget_switch(&decoder->player);
    open_calls_clear(&decoder->open);
}

void decoder_start(struct decoder *decoder, uint32_t index) {
    decoder_start_stretch(decoder, stretch_of_thread(decoder->dump, index));
}

static bool inflate_frame(struct decoder *decoder, const struct frame_place *place,
                          struct batch *batch) {
    const struct dump *dump = decoder->dump;
    struct record record;
    decoder->inflater.next_read_bytes = place->size;
    return inflate_record(&decoder->inflater, &dump->sources.items[place->source], place->offset,
                          &batch->content, &record) &&
           record.kind == RECORD_EVENTS &&
           events_head_unpack(&decoder->head, record.head, dump, NULL) &&
           columns_inflate(&decoder->player.columns, &decoder->inflater, &decoder->head,
                           record.body);
}

static void bridge_gap(struct decoder *decoder, struct findings *findings) {
    const struct events_head *head = &decoder->head;
    uint64_t lost_events = head->first_event - decoder->next_event;
    uint64_t from_ns = decoder->nesting.time_ns;
    bool was_dropped =
        decoder->thread->has_dropped && head->start_ns <= decoder->start_ns + DROPPED_SLACK_NS;
    bool shows_time = decoder->has_played && !was_dropped;
    rejoin_after_loss(&decoder->nesting, head, lost_events, shows_time);
    findings->lost_events += was_dropped ? 0 : lost_events;
    findings->lost_ns += shows_time ? decoder->nesting.time_ns - from_ns : 0;
    decoder->next_event = head->first_event;
    player_forget_switch(&decoder->player);
}

// Returns false if the frame is damaged.
static bool play_frame(struct decoder *decoder, struct lead_frame frame, struct batch *batch,
                       struct findings *findings) {
    const struct frame_place *place = &decoder->dump->frames.items[frame.frame];
    const struct events_head *head = &decoder->head;
    struct nesting *nesting = &decoder->nesting;
    if (place->is_seam)
        player_forget_unpaid(&decoder->player);
    if (nesting->depth > MAX_DEPTH || nesting->open.count > MAX_DEPTH ||
        !inflate_frame(decoder, place, batch)) {
        findings_add_damage(findings, (struct damage){place->source, place->offset, place->size});
        return false;
    }
    nesting_begin_frame(nesting, head->first_event, head->event_count + head->stack.count + 1);
    if (frame.follows_skip) {
        rejoin_after_skip(nesting, head, frame.kept_depth, frame.kept_span_count);
        player_forget_switch(&decoder->player);
        decoder->next_event = head->first_event;
    }
    if (head->first_event > decoder->next_event ||
        (!decoder->has_played && !frame.follows_skip && head->depth))
        bridge_gap(decoder, findings);
    decoder->player.findings = findings;
    player_play(&decoder->player, head, decoder->next_event - head->first_event);
    decoder->next_event = MAXIMUM(decoder->next_event, head->first_event + head->event_count);
    decoder->alive_ns = MAXIMUM(decoder->alive_ns, head->alive_ns);
    decoder->has_played = true;
    return true;
}

// Learns what is open at the frame. Leaves the batch empty.
static void play_lead(struct decoder *decoder, uint32_t frame, struct batch *batch) {
    struct findings outside = {0}; // of the stretch, but for damage, which may change its stack
    stretch_find_lead(decoder->dump, decoder->stretch.thread, frame, &decoder->lead);
    for (size_t i = decoder->lead.count; i--;) {
        play_frame(decoder, decoder->lead.items[i], batch, &outside);
        open_calls_follow(&decoder->open, batch, batch->count);
        batch->count = batch->marks.count = 0;
    }
    ARRAY_EACH(damage, outside.damage)
        findings_add_damage(decoder->findings, *damage);
    findings_free(&outside);
    player_forget_unpaid(&decoder->player);
}

static bool is_dropped(const struct decoder *decoder, uint64_t time_since_origin_ns) {
    return time_since_origin_ns - decoder->thread->clock_offset_ns < decoder->start_ns;
}

// Calls from before the kept time go on from there, and so have time but no count.
static void clip_openings(const struct decoder *decoder, struct batch *batch) {
    for (size_t i = 0; i < batch->count && is_dropped(decoder, batch->time_ns[i]); i++) {
        batch->time_ns[i] = decoder->thread->start_ns;
        if (event_enters(batch->events[i])) {
            batch->events[i] = event_of(EVENT_RESUME, event_function(batch->events[i]));
            batch->extra[i] = 0;
        }
    }
}

static void put_lead_in(struct decoder *decoder, struct batch *batch) {
    play_lead(decoder, decoder->stretch.first_frame, batch);
    if (decoder->nesting.time_ns < decoder->start_ns) {
        decoder->phase = PHASE_DROPPED;
    } else {
        open_calls_put(&decoder->open, batch, 0, decoder->nesting.work_ns);
        clip_openings(decoder, batch);
        nesting_emit(&decoder->nesting, EVENT_NOTHING, 0, 0);
        decoder->phase = PHASE_FRAMES;
    }
    batch->is_lead_in = true;
}

// `before_ns` is the work time at the start of the batch.
static void remove_dropped(struct decoder *decoder, struct batch *batch, uint64_t before_ns) {
    size_t count = 0;
    while (count < batch->count && is_dropped(decoder, batch->time_ns[count]))
        count++;
    open_calls_follow(&decoder->open, batch, count);
    if (count == batch->count) {
        batch->count = 0;
        return;
    }
    uint64_t work_ns = batch->work_ns[count] - (count ? batch->work_ns[count - 1] : before_ns);
    uint64_t kept_ns = MINIMUM(work_ns, batch->time_ns[count] - decoder->thread->start_ns);
    open_calls_put(&decoder->open, batch, count, batch->work_ns[count] - kept_ns);
    clip_openings(decoder, batch);
    decoder->phase = PHASE_FRAMES;
}

static void end_thread(struct decoder *decoder) {
    struct nesting *nesting = &decoder->nesting;
    if (decoder->thread->event_count > decoder->next_event)
        decoder->findings->lost_events += decoder->thread->event_count - decoder->next_event;
    decoder->findings->unfinished_calls += nesting->depth;
    decoder->findings->unfinished_spans += nesting->open.count;
    nesting_pass_until(nesting, MAXIMUM(decoder->alive_ns, decoder->start_ns));
    nesting_cut(nesting, EVENT_ABANDON, 0, 0);
}

static bool is_past_the_end(const struct decoder *decoder, const struct batch *batch) {
    return batch->count && batch->time_ns[batch->count - 1] > decoder->stretch.until_ns;
}

static void put_frame(struct decoder *decoder, struct batch *batch) {
    struct stretch *stretch = &decoder->stretch;
    const struct events_head *head = &decoder->head;
    uint64_t before_ns = decoder->nesting.work_ns;
    bool is_played = false;
    while (!is_played && stretch->first_frame < stretch->end_frame)
        is_played = play_frame(decoder, (struct lead_frame){stretch->first_frame++}, batch,
                               decoder->findings);
    if (is_played)
        batch->track = (struct track){head->track_pid ?: batch->track.pid,
                                      head->track_tid ?: batch->track.tid, head->track_name};
    batch->is_last =
        stretch->first_frame == decoder->thread->first_frame + decoder->thread->frame_count;
    if (batch->is_last)
        end_thread(decoder);
    if (decoder->phase == PHASE_DROPPED)
        remove_dropped(decoder, batch, before_ns);
    if (stretch->first_frame < stretch->end_frame && !is_past_the_end(decoder, batch))
        return;
    if (!batch->is_last && decoder->phase == PHASE_DROPPED) // nothing was passed on to be suspended
        batch->is_last = batch->is_lead_out = true;
    decoder->phase = PHASE_LEAD_OUT;
}

void decoder_next(struct decoder *decoder, struct batch *batch) {
    const struct thread *thread = decoder->thread;
    batch->thread = decoder->stretch.thread;
    batch->is_first = decoder->is_first;
    batch->is_last = batch->is_lead_in = batch->is_lead_out = false;
    batch->count = batch->marks.count = 0;
    batch->track =
        (struct track){decoder->dump->processes.items[thread->process].pid, thread->tid, ""};
    decoder->is_first = false;
    nesting_emit_to(&decoder->nesting, batch);
    if (decoder->phase == PHASE_LEAD_IN) {
        put_lead_in(decoder, batch);
    } else if (decoder->phase == PHASE_LEAD_OUT) {
        nesting_emit(&decoder->nesting, EVENT_NOTHING, 0, 0);
        nesting_cut(&decoder->nesting, EVENT_SUSPEND, 0, 0);
        batch->is_last = batch->is_lead_out = true;
    } else if (decoder->stretch.first_frame < decoder->stretch.end_frame) {
        put_frame(decoder, batch);
    } else {
        batch->is_last = true;
    }
}

const struct open_calls *decoder_final_stack(struct decoder *decoder, uint32_t thread,
                                             uint64_t *end_ns) {
    struct batch batch = {0};
    decoder_start(decoder, thread);
    nesting_emit_to(&decoder->nesting, &batch);
    play_lead(decoder, decoder->stretch.end_frame, &batch);
    nesting_emit_to(&decoder->nesting, NULL);
    batch_free(&batch);
    *end_ns = MAXIMUM(MAXIMUM(decoder->nesting.time_ns, decoder->alive_ns), decoder->start_ns) +
              decoder->thread->clock_offset_ns;
    return &decoder->open;
}

void decoder_free(struct decoder *decoder) {
    inflater_free(&decoder->inflater);
    events_head_free(&decoder->head);
    nesting_free(&decoder->nesting);
    open_calls_free(&decoder->open);
    player_free(&decoder->player);
    free(decoder->lead.items);
    free(decoder);
}
