// Turns a thread's frames into batches: skips what it has seen, bridges what is lost, converts
// ticks, and takes the cost of recording out of the work clock.
#include "libraw/reader/events_head.h"
#include "libraw/reader/inflater.h"
#include "libraw/reader/nesting.h"

enum {
    MIN_SHOWN_STALL_NS = 20000,
    DEBT_HOOKS = 4,
};

// An interval may read shorter than the hook in it, since the clock moves in steps. What could not
// be subtracted is owed by the function, and taken from its next intervals. The limit keeps a
// hook's cost that was measured too high from eating into a really long call.
struct debt {
    int64_t amount; // nanoseconds, shifted by COST_SHIFT
    uint32_t thread_plus_one;
};

struct decoder {
    const struct dump *dump;
    struct findings *findings;
    struct debt *debts; // for each function; NULL for raw times
    struct inflater inflater;
    struct events_head head;
    ARRAY(uint32_t) events_by_code; // EVENT_NOTHING for a code that needs take_special
    struct nesting nesting;

    uint32_t thread, extent, extent_end;
    uint64_t offset, next_event;
    bool is_first, has_time, is_resuming;
    uint64_t token, alive_ns;
    uint64_t start_ns, ticks; // of the frame, and since then
    int64_t hook_cost, debt_limit;
};

struct columns {
    const uint8_t *codes, *deltas;
    struct unpacker escapes, marks;
};

struct decoder *decoder_new(const struct dump *dump, bool raw_times, struct findings *findings) {
    struct decoder *decoder = allocate_zeroed(1, sizeof *decoder);
    decoder->dump = dump;
    decoder->findings = findings;
    decoder->debts =
        raw_times ? NULL : allocate_zeroed(dump->functions.count, sizeof *decoder->debts);
    return decoder;
}

void decoder_start(struct decoder *decoder, uint32_t index) {
    const struct thread *thread = &decoder->dump->threads.items[index];
    decoder->thread = index;
    decoder->extent = thread->first_extent;
    decoder->extent_end = thread->first_extent + thread->extent_count;
    decoder->offset = decoder->dump->extents.items[decoder->extent].offset;
    decoder->next_event = decoder->token = decoder->alive_ns = 0;
    decoder->is_first = true;
    decoder->has_time = decoder->is_resuming = false;
    decoder->nesting.time_ns = thread->start_ns;
    decoder->nesting.work = 0;
    nesting_reserve(&decoder->nesting, 0);
}

static inline uint32_t code_at(const uint8_t *codes, size_t index) {
    uint16_t code;
    memcpy(&code, codes + index * sizeof code, sizeof code);
    return code;
}

static inline uint64_t delta_at(struct columns *columns, size_t index) {
    uint64_t delta = columns->deltas[index];
    return __builtin_expect(delta == DELTA_ESCAPE, 0)
               ? delta + unpack_varint(&columns->escapes) % SLOT_TICK_LIMIT
               : delta;
}

// Returns the work in an interval that holds one hook.
static inline uint64_t less_hook(uint64_t interval_ns, int64_t cost, int64_t limit, int64_t *debt) {
    int64_t work = (int64_t)((interval_ns << COST_SHIFT) - (uint64_t)(cost + *debt));
    int64_t paid = work < 0 ? 0 : work, owed = (int64_t)((uint64_t)paid - (uint64_t)work);
    *debt = (uint64_t)owed < (uint64_t)limit ? owed : limit;
    return (uint64_t)paid;
}

// The inner loop: plain entries and exits, with no branch that depends on which it is.
// Returns the index of the first event that is something else.
static inline __attribute__((always_inline)) size_t
take_calls(struct decoder *decoder, struct columns *columns, size_t index, bool is_raw) {
    struct nesting *nesting = &decoder->nesting;
    struct batch *batch = nesting->batch;
    const size_t count = decoder->head.event_count;
    batch_reserve(batch, count - index);
    uint32_t *restrict events = batch->events + batch->count;
    uint64_t *restrict times = batch->time_ns + batch->count, *restrict works =
                                                                  batch->work_ns + batch->count;
    uint32_t *restrict calls = nesting->calls.items;
    struct debt *restrict debts = decoder->debts;
    const uint32_t *events_by_code = decoder->events_by_code.items;
    const uint64_t scale = decoder->head.scale, start_ns = decoder->start_ns;
    const int64_t cost = decoder->hook_cost, limit = decoder->debt_limit,
                  floor = nesting_floor(nesting);
    uint64_t ticks = decoder->ticks, time_ns = nesting->time_ns, work = nesting->work;
    int64_t depth = nesting->depth;
    struct columns from = *columns;
    size_t taken = 0;
    for (; index + taken < count; taken++) {
        uint32_t event = events_by_code[code_at(from.codes, index + taken)];
        int64_t next_depth = depth + 1 - 2 * (int64_t)event_kind(event);
        if (__builtin_expect(event_kind(event) > EVENT_EXIT || next_depth < floor, 0))
            break;
        ticks += delta_at(&from, index + taken);
        uint64_t now_ns = MAXIMUM(time_ns, start_ns + ticks_to_ns(ticks, scale));
        work += is_raw ? (now_ns - time_ns) << COST_SHIFT
                       : less_hook(now_ns - time_ns, cost, limit, &debts[calls[depth]].amount);
        time_ns = now_ns;
        calls[depth + 1] = event; // an exit's lands above the stack
        depth = next_depth;
        events[taken] = event;
        times[taken] = time_ns;
        works[taken] = work >> COST_SHIFT;
    }
    columns->escapes = from.escapes;
    batch->count += taken;
    decoder->ticks = ticks;
    nesting->time_ns = time_ns;
    nesting->work = work;
    nesting->depth = (uint32_t)depth;
    return index + taken;
}

// Lets time pass with no hook in it.
static void pass_until(struct nesting *nesting, uint64_t time_ns) {
    if (time_ns > nesting->time_ns) {
        nesting->work += (time_ns - nesting->time_ns) << COST_SHIFT;
        nesting->time_ns = time_ns;
    }
}

static bool unpack_mark(struct unpacker *bytes, struct mark *mark) {
    mark->code = unpack_u32(bytes);
    mark->id = unpack_varint(bytes);
    mark->category = unpack_string(bytes, MAX_LABEL_BYTES);
    mark->name = unpack_string(bytes, MAX_LABEL_BYTES);
    struct mark_args args = mark->args = (struct mark_args){bytes->at, bytes->end};
    size_t count = 0;
    for (struct mark_arg arg; mark_args_next(&args, &arg);)
        count++;
    bytes->at = args.at;
    return !bytes->failed && mark->code < MARK_CODES && count <= MAX_MARK_ARGS;
}

static void take_mark(struct decoder *decoder, struct unpacker *bytes) {
    struct batch *batch = decoder->nesting.batch;
    struct mark mark;
    if (!unpack_mark(bytes, &mark))
        return;
    if (mark.code == MARK_CONTEXT) {
        decoder->token = mark.id;
    } else if (mark.code == MARK_MISUSE) {
        decoder->findings->misuses[MINIMUM(mark.id, MISUSE_RANGE)]++;
    } else if (mark.code != MARK_SPAN_ARGS) {
        nesting_emit(&decoder->nesting, EVENT_MARK, 0, batch->marks.count);
        ARRAY_PUSH(batch->marks, mark);
    } else if (batch->count >= 2 &&
               event_kind(batch->events[batch->count - 2]) == EVENT_SPAN_BEGIN) {
        batch->extra[batch->count - 2] = batch->marks.count;
        ARRAY_PUSH(batch->marks, mark);
    }
}

static void take_entry(struct decoder *decoder, uint32_t function) {
    enum event_kind kind = decoder->is_resuming ? EVENT_RESUME : EVENT_ENTER;
    if (decoder->dump->functions.items[function].kind == FUNCTION_SPAN)
        nesting_begin_span(&decoder->nesting, kind, function);
    else
        nesting_enter(&decoder->nesting, kind, function, decoder->is_resuming ? decoder->token : 0);
}

static void take_special(struct decoder *decoder, struct columns *columns, size_t index) {
    struct nesting *nesting = &decoder->nesting;
    struct findings *findings = decoder->findings;
    uint32_t code = code_at(columns->codes, index);
    decoder->ticks += delta_at(columns, index);
    uint64_t before_ns = nesting->time_ns;
    uint64_t now_ns =
        MAXIMUM(before_ns, decoder->start_ns + ticks_to_ns(decoder->ticks, decoder->head.scale));
    if (!decoder->debts)
        pass_until(nesting, now_ns);
    else if (code != CODE_STALL_END)
        nesting->work += less_hook(now_ns - before_ns, decoder->hook_cost, decoder->debt_limit,
                                   &decoder->debts[nesting->calls.items[nesting->depth]].amount);
    nesting->time_ns = now_ns;

    if (code >= FIRST_ENTRY_CODE) {
        take_entry(decoder, decoder->head.functions.items[code - FIRST_ENTRY_CODE]);
    } else if (code == CODE_STRAY_EXIT || (code <= CODE_SUSPEND && !nesting->depth)) {
        findings->stray_exits++;
    } else if (code == CODE_SUSPEND) {
        nesting_leave(nesting, EVENT_SUSPEND, decoder->token);
    } else if (code == CODE_EXIT || code == CODE_FORCED_EXIT) {
        findings->forced_exits += code == CODE_FORCED_EXIT;
        nesting_leave(nesting, EVENT_EXIT, 0);
    } else if (code == CODE_PAUSE) {
        nesting_cut(nesting, EVENT_SUSPEND, 0);
        decoder->token = 0;
    } else if (code == CODE_SPAN_END) {
        nesting_end_span(nesting);
    } else if (code == CODE_MARK) {
        take_mark(decoder, &columns->marks);
    } else if (code == CODE_STALL_END && now_ns - before_ns >= MIN_SHOWN_STALL_NS) {
        nesting_emit(nesting, EVENT_STALL, 0, before_ns);
    }
    decoder->is_resuming = code == CODE_RESUME;
}

// Closes what the lost events may have closed, and opens what the frame says is open.
static void bridge_gap(struct decoder *decoder) {
    struct nesting *nesting = &decoder->nesting;
    const struct events_head *head = &decoder->head;
    uint64_t lost = head->first_event - decoder->next_event, from_ns = nesting->time_ns;
    uint32_t untold = head->depth - (uint32_t)head->stack.count;
    uint32_t known = nesting->unknown_at ? nesting->unknown_at - 1 : nesting->depth;
    // The stack cannot have dipped lower than this and come back in so few events.
    uint64_t both = (uint64_t)known + head->depth, untouched = both > lost ? (both - lost) / 2 : 0;
    uint32_t kept = (uint32_t)MINIMUM(untouched, MINIMUM(known, untold));
    nesting_cut(nesting, EVENT_SUSPEND, kept);
    if (decoder->has_time) {
        nesting_enter(nesting, EVENT_RESUME, FUNCTION_LOST, 0);
        pass_until(nesting, decoder->start_ns);
        nesting_leave(nesting, EVENT_SUSPEND, 0);
    }
    decoder->findings->lost_events += lost;
    decoder->findings->lost_ns += nesting->time_ns - from_ns;
    pass_until(nesting, decoder->start_ns);
    decoder->next_event = head->first_event;
    decoder->token = 0;
    decoder->is_resuming = false;

    if (untold > kept) {
        nesting_enter(nesting, EVENT_RESUME, FUNCTION_UNKNOWN, 0);
        nesting->unknown_at = nesting->depth;
        nesting->unknown_count = untold - kept;
    }
    for (size_t call = 0, span = 0; call < head->stack.count || span < head->spans.count;) {
        if (span < head->spans.count && head->spans.items[span].depth <= untold + call)
            nesting_begin_span(nesting, EVENT_RESUME, head->spans.items[span++].id);
        else
            nesting_enter(nesting, EVENT_RESUME, head->stack.items[call++], 0);
    }
}

static void prepare_codes(struct decoder *decoder) {
    const struct events_head *head = &decoder->head;
    decoder->events_by_code.count = 0;
    for (uint32_t code = 0; code < FIRST_ENTRY_CODE; code++)
        ARRAY_PUSH(decoder->events_by_code,
                   event_of(code == CODE_EXIT ? EVENT_EXIT : EVENT_NOTHING, 0));
    ARRAY_EACH(function, head->functions) {
        bool is_span = decoder->dump->functions.items[*function].kind == FUNCTION_SPAN;
        ARRAY_PUSH(decoder->events_by_code,
                   event_of(is_span ? EVENT_NOTHING : EVENT_ENTER, *function));
        // Debts stay within a thread, so that its times do not depend on what else is read.
        if (decoder->debts && decoder->debts[*function].thread_plus_one != decoder->thread + 1)
            decoder->debts[*function] = (struct debt){0, decoder->thread + 1};
    }
    decoder->hook_cost = head->hook_cost;
    decoder->debt_limit = DEBT_HOOKS * decoder->hook_cost + ((int64_t)head->tick_ns << COST_SHIFT);
}

static bool split_body(const struct events_head *head, struct unpacker body,
                       struct columns *columns) {
    columns->codes = unpack_bytes(&body, head->event_count * sizeof(uint16_t)).at;
    columns->deltas = unpack_bytes(&body, head->event_count).at;
    columns->escapes = unpack_bytes(&body, head->escapes_size);
    columns->marks = unpack_bytes(&body, head->marks_size);
    if (body.failed)
        return false;
    uint16_t highest = 0;
    for (size_t i = 0; i < head->event_count; i++)
        highest = (uint16_t)MAXIMUM(highest, (uint16_t)code_at(columns->codes, i));
    return highest < FIRST_ENTRY_CODE + head->functions.count;
}

static void take_frame(struct decoder *decoder, struct columns *columns) {
    const struct events_head *head = &decoder->head;
    struct nesting *nesting = &decoder->nesting;
    uint64_t clock_offset_ns = decoder->dump->threads.items[decoder->thread].clock_offset_ns;
    decoder->start_ns = head->start_ns + clock_offset_ns;
    decoder->ticks = 0;
    prepare_codes(decoder);
    nesting_reserve(nesting, head->event_count + head->stack.count + 1);
    if (head->first_event > decoder->next_event || (!decoder->has_time && head->depth))
        bridge_gap(decoder);

    size_t index = 0;
    for (struct mark mark;
         index < head->event_count && head->first_event + index < decoder->next_event; index++) {
        decoder->ticks += delta_at(columns, index);
        if (code_at(columns->codes, index) == CODE_MARK)
            unpack_mark(&columns->marks, &mark);
    }
    while (index < head->event_count) {
        if (!decoder->is_resuming)
            index = decoder->debts ? take_calls(decoder, columns, index, false)
                                   : take_calls(decoder, columns, index, true);
        if (index < head->event_count)
            take_special(decoder, columns, index++);
    }
    decoder->next_event = MAXIMUM(decoder->next_event, head->first_event + head->event_count);
    decoder->alive_ns = MAXIMUM(decoder->alive_ns, head->alive_ns + clock_offset_ns);
    decoder->has_time = true;
}

// Returns false when the thread has no more frames.
static bool read_frame(struct decoder *decoder, struct batch *batch, struct columns *columns) {
    const struct dump *dump = decoder->dump;
    while (decoder->extent < decoder->extent_end) {
        const struct extent *extent = &dump->extents.items[decoder->extent];
        struct record record;
        bool intact = inflate_record(&decoder->inflater, &dump->sources.items[extent->source],
                                     decoder->offset, INFLATE_WHOLE, &batch->content, &record) &&
                      record.kind == RECORD_EVENTS &&
                      events_head_unpack(&decoder->head, record.head, dump, NULL) &&
                      split_body(&decoder->head, record.body, columns) &&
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
    pass_until(nesting, decoder->alive_ns);
    nesting_cut(nesting, EVENT_ABANDON, 0);
}

void decoder_next(struct decoder *decoder, struct batch *batch) {
    const struct thread *thread = &decoder->dump->threads.items[decoder->thread];
    const struct events_head *head = &decoder->head;
    batch->thread = decoder->thread;
    batch->is_first = decoder->is_first;
    batch->count = batch->marks.count = 0;
    batch->track =
        (struct track){decoder->dump->processes.items[thread->process].pid, thread->tid, ""};
    decoder->is_first = false;
    decoder->nesting.batch = batch;
    struct columns columns;
    if (read_frame(decoder, batch, &columns)) {
        batch->track = (struct track){head->track_pid ?: batch->track.pid,
                                      head->track_tid ?: batch->track.tid, head->track_name};
        take_frame(decoder, &columns);
    }
    batch->is_last = decoder->extent == decoder->extent_end;
    if (batch->is_last)
        end_thread(decoder, thread);
}

void decoder_free(struct decoder *decoder) {
    inflater_free(&decoder->inflater);
    events_head_free(&decoder->head);
    nesting_free(&decoder->nesting);
    free(decoder->events_by_code.items);
    free(decoder->debts);
    free(decoder);
}
