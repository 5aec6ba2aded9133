#include "libraw/reader/columns.h"

enum {
    MIN_SHOWN_STALL_NS = 20000,
    DEBT_HOOKS = 4, // or a hook's cost that was measured too high would eat into a long call
    TIME_SHIFT = 16,
    CALL_STEP = sizeof(uint32_t),
    SPECIAL = INT32_MIN,
};

bool columns_load(struct columns *columns, struct inflater *inflater, struct unpacker body) {
    const struct events_head *head = columns->head;
    if (!inflate_column(inflater, &body, columns->codes, head->event_count * sizeof(uint16_t)) ||
        !inflate_column(inflater, &body, columns->deltas, head->event_count))
        return false;
    columns->escapes = unpack_bytes(&body, head->escapes_size);
    columns->marks = unpack_bytes(&body, head->marks_size);
    uint16_t highest = 0;
    for (size_t i = 0; i < head->event_count; i++)
        highest = columns->codes[i] > highest ? columns->codes[i] : highest;
    return !body.failed && highest < FIRST_ENTRY_CODE + head->functions.count;
}

static int64_t scaled(int64_t ticks, uint64_t scale, int shift) {
    return (int64_t)(((__int128)ticks * (int64_t)scale) >> (SCALE_SHIFT - shift));
}

static void prepare_tables(struct columns *columns) {
    const struct events_head *head = columns->head;
    columns->effects.count = 0;
    for (uint32_t code = 0; code < FIRST_ENTRY_CODE; code++)
        ARRAY_PUSH(columns->effects, (struct effect){event_of(EVENT_EXIT, 0),
                                                     code == CODE_EXIT ? -CALL_STEP : SPECIAL});
    ARRAY_EACH(function, head->functions) {
        bool is_span = columns->dump->functions.items[*function].kind == FUNCTION_SPAN;
        ARRAY_PUSH(columns->effects, (struct effect){event_of(EVENT_ENTER, *function),
                                                     is_span ? SPECIAL : CALL_STEP});
        // Debts stay within a thread, so that its times do not depend on what else is read.
        if (columns->debts && columns->debt_threads[*function] != columns->thread + 1) {
            columns->debt_threads[*function] = columns->thread + 1;
            columns->debts[*function] = 0;
        }
    }
    for (int delta = 0; delta < DELTA_ESCAPE; delta++) {
        columns->time_steps[delta] = scaled(delta, head->scale, TIME_SHIFT);
        columns->work_steps[delta] = scaled(delta, head->scale, COST_SHIFT) - head->hook_cost;
    }
    columns->debt_limit =
        DEBT_HOOKS * (int64_t)head->hook_cost + ((int64_t)head->tick_ns << COST_SHIFT);
}

static uint64_t frame_time_ns(const struct columns *columns) {
    return columns->start_ns + (uint64_t)(MAXIMUM(columns->elapsed, 0) >> TIME_SHIFT);
}

// An escaped delta is negative where another core's counter lagged a little.
static void pass_delta(struct columns *columns, size_t index) {
    const int64_t limit = INT64_MAX / 4; // as no true frame reaches it, clamping changes none
    int64_t delta = columns->deltas[index];
    if (delta == DELTA_ESCAPE)
        delta = (int64_t)unpack_varint(&columns->escapes) % (int64_t)SLOT_TICK_LIMIT;
    columns->elapsed = MAXIMUM(
        -limit, MINIMUM(limit, columns->elapsed + scaled(delta, columns->head->scale, TIME_SHIFT)));
}

// Adds the work in an interval, which may be negative, to a debt. Returns what is left over.
static inline uint64_t pay(int64_t work, int64_t *debt) {
    int64_t balance = (int64_t)((uint64_t)*debt + (uint64_t)work);
    *debt = balance & (balance >> 63);
    return (uint64_t)(balance - *debt);
}

// The inner loop: plain entries and exits, with no branch that depends on which it is. It is short
// of registers, hence the steps in bytes. Returns the index of the first event that is something
// else.
static inline __attribute__((always_inline)) size_t take_calls(struct columns *columns,
                                                               size_t first, bool is_raw) {
    struct nesting *nesting = columns->nesting;
    struct batch *batch = nesting->batch;
    const size_t count = columns->head->event_count - first;
    batch_reserve(batch, count);
    uint32_t *restrict events = batch->events + batch->count;
    uint64_t *restrict times = batch->time_ns + batch->count;
    uint64_t *restrict works = batch->work_ns + batch->count;
    uint32_t *top = nesting->calls.items + nesting->depth;
    const intptr_t floor = (intptr_t)(nesting->calls.items + nesting_floor(nesting));
    int64_t *restrict debts = columns->debts;
    const struct effect *effects = columns->effects.items;
    const uint16_t *codes = columns->codes + first;
    const uint8_t *deltas = columns->deltas + first;
    const uint64_t start_ns = nesting->time_ns, start_work_ns = nesting->work >> COST_SHIFT;
    // Time never goes back, so while the frame's own is behind, the loop must not move it.
    const uint32_t delta_limit =
        columns->elapsed < 0 || frame_time_ns(columns) != start_ns ? 1 : DELTA_ESCAPE;
    const int64_t fraction = columns->elapsed & ((1 << TIME_SHIFT) - 1);
    int64_t elapsed = fraction;
    uint64_t work = nesting->work;
    size_t i = 0;
    for (; i < count; i++) {
        struct effect effect = effects[codes[i]];
        uint32_t delta = deltas[i];
        intptr_t next_top = (intptr_t)top + effect.stack_step;
        if (__builtin_expect(next_top < floor || delta >= delta_limit, 0))
            break;
        elapsed += columns->time_steps[delta];
        if (!is_raw)
            work += pay(columns->work_steps[delta], &debts[*top]);
        top[1] = events[i] = effect.event; // an exit's lands above the stack
        top = (uint32_t *)next_top;
        times[i] = start_ns + (uint64_t)(elapsed >> TIME_SHIFT);
        works[i] = is_raw ? start_work_ns + (uint64_t)(elapsed >> TIME_SHIFT) : work >> COST_SHIFT;
    }
    batch->count += i;
    columns->elapsed += elapsed - fraction;
    nesting->depth = (uint32_t)(top - nesting->calls.items);
    nesting_pass_until(nesting, start_ns + (uint64_t)(elapsed >> TIME_SHIFT));
    if (!is_raw)
        nesting->work = work;
    return first + i;
}

static __attribute__((noinline)) size_t take_plain_events(struct columns *columns, size_t first) {
    return columns->debts ? take_calls(columns, first, false) : take_calls(columns, first, true);
}

// The debt is capped here, before every long interval, rather than in the inner loop.
static void pass_hook(struct columns *columns, uint64_t interval_ns) {
    struct nesting *nesting = columns->nesting;
    int64_t *debt = &columns->debts[nesting->calls.items[nesting->depth]];
    *debt = MAXIMUM(*debt, -columns->debt_limit);
    nesting->work += pay((int64_t)((interval_ns << COST_SHIFT) - columns->head->hook_cost), debt);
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

static void take_mark(struct columns *columns, struct unpacker *bytes) {
    struct batch *batch = columns->nesting->batch;
    struct mark mark;
    if (!unpack_mark(bytes, &mark))
        return;
    if (mark.code == MARK_CONTEXT) {
        columns->token = mark.id;
    } else if (mark.code == MARK_MISUSE) {
        columns->findings->misuses[MINIMUM(mark.id, MISUSE_RANGE)]++;
    } else if (mark.code != MARK_SPAN_ARGS) {
        nesting_emit(columns->nesting, EVENT_MARK, 0, batch->marks.count);
        ARRAY_PUSH(batch->marks, mark);
    } else if (batch->count >= 2 &&
               event_kind(batch->events[batch->count - 2]) == EVENT_SPAN_BEGIN) {
        batch->extra[batch->count - 2] = batch->marks.count;
        ARRAY_PUSH(batch->marks, mark);
    }
}

static void take_entry(struct columns *columns, uint32_t function) {
    enum event_kind kind = columns->is_resuming ? EVENT_RESUME : EVENT_ENTER;
    uint64_t token = columns->is_resuming ? columns->token : 0;
    if (columns->dump->functions.items[function].kind == FUNCTION_SPAN)
        nesting_begin_span(columns->nesting, kind, function, token);
    else
        nesting_enter(columns->nesting, kind, function, token);
    if (token == PAUSE_TOKEN)
        columns->token = 0;
}

static void take_special(struct columns *columns, size_t index) {
    struct nesting *nesting = columns->nesting;
    struct findings *findings = columns->findings;
    uint32_t code = columns->codes[index];
    uint64_t before_ns = nesting->time_ns;
    pass_delta(columns, index);
    uint64_t now_ns = MAXIMUM(before_ns, frame_time_ns(columns));
    if (!columns->debts)
        nesting_pass_until(nesting, now_ns);
    else if (code != CODE_STALL_END)
        pass_hook(columns, now_ns - before_ns);
    nesting->time_ns = now_ns;

    if (code >= FIRST_ENTRY_CODE) {
        take_entry(columns, columns->head->functions.items[code - FIRST_ENTRY_CODE]);
    } else if (code == CODE_STRAY_EXIT ||
               (code >= CODE_EXIT && code <= CODE_SUSPEND && !nesting->depth)) {
        findings->stray_exits++;
    } else if (code == CODE_SUSPEND) {
        nesting_leave(nesting, EVENT_SUSPEND, columns->token);
    } else if (code == CODE_EXIT || code == CODE_FORCED_EXIT) {
        findings->forced_exits += code == CODE_FORCED_EXIT;
        nesting_leave(nesting, EVENT_EXIT, 0);
    } else if (code == CODE_PAUSE) {
        nesting_cut(nesting, EVENT_SUSPEND, 0, PAUSE_TOKEN);
        columns->token = 0;
    } else if (code == CODE_CONTINUE) {
        columns->token = PAUSE_TOKEN;
    } else if (code == CODE_SPAN_END) {
        nesting_end_span(nesting);
    } else if (code == CODE_MARK) {
        take_mark(columns, &columns->marks);
    } else if (code == CODE_STALL_END && now_ns - before_ns >= MIN_SHOWN_STALL_NS) {
        nesting_emit(nesting, EVENT_STALL, 0, before_ns);
    }
    columns->is_resuming = code == CODE_RESUME || code == CODE_CONTINUE;
}

void columns_play(struct columns *columns, uint64_t start_ns, uint64_t first) {
    const size_t count = columns->head->event_count;
    columns->start_ns = start_ns;
    columns->elapsed = 0;
    prepare_tables(columns);
    size_t index = 0;
    for (struct mark mark; index < count && index < first; index++) {
        pass_delta(columns, index);
        if (columns->codes[index] == CODE_MARK)
            unpack_mark(&columns->marks, &mark);
    }
    while (index < count) {
        take_special(columns, index++);
        if (!columns->is_resuming)
            index = take_plain_events(columns, index);
    }
}
