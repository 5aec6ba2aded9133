#include "libraw/reader/player.h"

enum {
    MIN_SHOWN_STALL_NS = 20000,
    // With no such limit, a hook's cost that was measured too high would pile up over many short
    // calls, and then be taken from a long one.
    MAX_UNPAID_HOOKS = 4,
    TIME_SHIFT = 16,
    CALL_STEP = sizeof(uint32_t),
    SPECIAL = INT32_MIN,
    FRACTION_MASK = (1 << COST_SHIFT) - 1,
};

// Longer than anything that can be unpaid, and short enough to be shifted by COST_SHIFT.
#define LONG_INTERVAL_NS (UINT64_C(1) << 48)

void player_init(struct player *player, const struct dump *dump, struct nesting *nesting,
                 bool raw_times) {
    player->dump = dump;
    player->nesting = nesting;
    if (!raw_times) {
        player->unpaid = allocate_zeroed(dump->functions.count, sizeof *player->unpaid);
        player->unpaid_since = allocate_zeroed(dump->functions.count, sizeof *player->unpaid_since);
    }
}

// A function's figure is cleared when a frame next lists it.
void player_forget_unpaid(struct player *player) {
    player->period++;
    player->work_fraction = 0;
    if (player->unpaid)
        memset(player->unpaid, 0, PSEUDO_FUNCTIONS * sizeof *player->unpaid);
}

void player_forget_switch(struct player *player) {
    player->token = 0;
    player->is_resuming = false;
}

static int64_t scaled(int64_t ticks, uint64_t scale, int shift) {
    return (int64_t)(((__int128)ticks * (int64_t)scale) >> (SCALE_SHIFT - shift));
}

static void prepare_tables(struct player *player) {
    const struct events_head *head = player->head;
    player->effects.count = 0;
    for (uint32_t code = 0; code < FIRST_ENTRY_CODE; code++)
        ARRAY_PUSH(player->effects, (struct effect){event_of(EVENT_EXIT, 0),
                                                    code == CODE_EXIT ? -CALL_STEP : SPECIAL});
    ARRAY_EACH(function, head->functions) {
        bool is_span = player->dump->functions.items[*function].kind == FUNCTION_SPAN;
        ARRAY_PUSH(player->effects, (struct effect){event_of(EVENT_ENTER, *function),
                                                    is_span ? SPECIAL : CALL_STEP});
        if (player->unpaid && player->unpaid_since[*function] != player->period) {
            player->unpaid_since[*function] = player->period;
            player->unpaid[*function] = 0;
        }
    }
    for (int delta = 0; delta < DELTA_ESCAPE; delta++) {
        player->time_steps[delta] = scaled(delta, head->scale, TIME_SHIFT);
        player->work_steps[delta] = scaled(delta, head->scale, COST_SHIFT) - head->hook_cost;
    }
    player->unpaid_limit =
        MAX_UNPAID_HOOKS * (int64_t)head->hook_cost + ((int64_t)head->tick_ns << COST_SHIFT);
}

static uint64_t frame_time_ns(const struct player *player) {
    return player->head->start_ns + (uint64_t)(MAXIMUM(player->elapsed, 0) >> TIME_SHIFT);
}

static void pass_delta(struct player *player, size_t index) {
    const int64_t limit = INT64_MAX / 4; // as no true frame reaches it, clamping changes none
    int64_t step =
        scaled(columns_next_delta(&player->columns, index), player->head->scale, TIME_SHIFT);
    player->elapsed = MAXIMUM(-limit, MINIMUM(limit, player->elapsed + step));
}

// Sets the work in an interval, which may be negative, against what is unpaid. Returns the rest.
static inline uint64_t pay(int64_t work, int64_t *unpaid) {
    int64_t balance = (int64_t)((uint64_t)*unpaid + (uint64_t)work);
    *unpaid = balance & (balance >> 63);
    return (uint64_t)(balance - *unpaid);
}

// The inner loop: plain entries and exits, with no branch that depends on which it is. It is short
// of registers, hence the steps in bytes. Returns the index of the first event that is something
// else.
static inline __attribute__((always_inline)) size_t take_calls(struct player *player, size_t first,
                                                               bool is_raw) {
    struct nesting *nesting = player->nesting;
    const size_t count = player->head->event_count - first;
    const struct plain_run run = nesting_begin_run(nesting, count);
    uint32_t *restrict events = run.events, *top = run.top;
    uint64_t *restrict times = run.time_ns, *restrict works = run.work_ns;
    int64_t *restrict unpaid = player->unpaid;
    const struct effect *effects = player->effects.items;
    const uint16_t *codes = player->columns.codes + first;
    const uint8_t *deltas = player->columns.deltas + first;
    const uint64_t start_ns = nesting->time_ns + nesting->clock_offset_ns;
    const uint64_t start_work_ns = nesting->work_ns;
    // Time never goes back, so while the frame's own is behind, the loop must not move it.
    const uint32_t delta_limit =
        player->elapsed < 0 || frame_time_ns(player) != nesting->time_ns ? 1 : DELTA_ESCAPE;
    const int64_t fraction = player->elapsed & ((1 << TIME_SHIFT) - 1);
    int64_t elapsed = fraction;
    uint64_t work = player->work_fraction;
    size_t i = 0;
    for (; i < count; i++) {
        struct effect effect = effects[codes[i]];
        uint32_t delta = deltas[i];
        intptr_t next_top = (intptr_t)top + effect.stack_step;
        if (__builtin_expect(next_top < (intptr_t)run.floor || delta >= delta_limit, 0))
            break;
        elapsed += player->time_steps[delta];
        if (!is_raw)
            work += pay(player->work_steps[delta], &unpaid[*top]);
        top[1] = events[i] = effect.event; // an exit's lands above the stack
        top = (uint32_t *)next_top;
        times[i] = start_ns + (uint64_t)(elapsed >> TIME_SHIFT);
        works[i] =
            start_work_ns + (is_raw ? (uint64_t)(elapsed >> TIME_SHIFT) : work >> COST_SHIFT);
    }
    uint64_t elapsed_ns = (uint64_t)(elapsed >> TIME_SHIFT);
    player->elapsed += elapsed - fraction;
    player->work_fraction = work & FRACTION_MASK;
    nesting_end_run(nesting, i, top);
    nesting_pass(nesting, elapsed_ns, is_raw ? elapsed_ns : work >> COST_SHIFT);
    return first + i;
}

static __attribute__((noinline)) size_t take_plain_events(struct player *player, size_t first) {
    return player->unpaid ? take_calls(player, first, false) : take_calls(player, first, true);
}

// The work in an interval that holds one hook. What is unpaid is capped here, before every long
// interval, rather than in the inner loop.
static uint64_t less_hook(struct player *player, uint64_t interval_ns) {
    const struct nesting *nesting = player->nesting;
    int64_t *unpaid = &player->unpaid[nesting->calls.items[nesting->depth]];
    uint64_t paying_ns = MINIMUM(interval_ns, LONG_INTERVAL_NS);
    *unpaid = MAXIMUM(*unpaid, -player->unpaid_limit);
    uint64_t work = player->work_fraction +
                    pay((int64_t)((paying_ns << COST_SHIFT) - player->head->hook_cost), unpaid);
    player->work_fraction = work & FRACTION_MASK;
    return interval_ns - paying_ns + (work >> COST_SHIFT);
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

static void take_mark(struct player *player) {
    struct mark mark;
    if (!unpack_mark(&player->columns.marks, &mark))
        return;
    if (mark.code == MARK_CONTEXT)
        player->token = mark.id;
    else if (mark.code == MARK_MISUSE)
        player->findings->misuses[MINIMUM(mark.id, MISUSES - 1)]++;
    else
        nesting_add_mark(player->nesting, &mark);
}

static void take_entry(struct player *player, uint32_t function) {
    enum event_kind kind = player->is_resuming ? EVENT_RESUME : EVENT_ENTER;
    uint64_t token = player->is_resuming ? player->token : 0;
    if (player->dump->functions.items[function].kind == FUNCTION_SPAN)
        nesting_begin_span(player->nesting, kind, function, token);
    else
        nesting_enter(player->nesting, kind, function, token);
    if (token == PAUSE_TOKEN)
        player->token = 0;
}

static void take_special(struct player *player, size_t index) {
    struct nesting *nesting = player->nesting;
    struct findings *findings = player->findings;
    uint32_t code = player->columns.codes[index];
    uint64_t before_ns = nesting->time_ns;
    pass_delta(player, index);
    uint64_t interval_ns = MAXIMUM(before_ns, frame_time_ns(player)) - before_ns;
    if (!player->unpaid)
        nesting_pass(nesting, interval_ns, interval_ns);
    else
        nesting_pass(nesting, interval_ns,
                     code == CODE_STALL_END ? 0 : less_hook(player, interval_ns));

    if (code >= FIRST_ENTRY_CODE) {
        take_entry(player, player->head->functions.items[code - FIRST_ENTRY_CODE]);
    } else if (code == CODE_STRAY_EXIT || (code_leaves(code) && !nesting->depth)) {
        findings->stray_exits++;
    } else if (code == CODE_SUSPEND) {
        nesting_leave(nesting, EVENT_SUSPEND, player->token);
    } else if (code == CODE_EXIT || code == CODE_FORCED_EXIT) {
        findings->forced_exits += code == CODE_FORCED_EXIT;
        nesting_leave(nesting, EVENT_EXIT, 0);
    } else if (code == CODE_PAUSE) {
        nesting_cut(nesting, EVENT_SUSPEND, 0, PAUSE_TOKEN);
        player->token = 0;
    } else if (code == CODE_CONTINUE) {
        player->token = PAUSE_TOKEN;
    } else if (code == CODE_SPAN_END) {
        nesting_end_span(nesting);
    } else if (code == CODE_MARK) {
        take_mark(player);
    } else if (code == CODE_STALL_END && interval_ns >= MIN_SHOWN_STALL_NS) {
        nesting_emit(nesting, EVENT_STALL, 0, before_ns + nesting->clock_offset_ns);
    }
    player->is_resuming = code == CODE_RESUME || code == CODE_CONTINUE;
}

void player_play(struct player *player, const struct events_head *head, uint64_t first) {
    const size_t count = head->event_count;
    player->head = head;
    player->elapsed = 0;
    prepare_tables(player);
    size_t index = 0;
    for (struct mark mark; index < count && index < first; index++) {
        pass_delta(player, index);
        if (player->columns.codes[index] == CODE_MARK)
            unpack_mark(&player->columns.marks, &mark);
    }
    while (index < count) {
        take_special(player, index++);
        if (!player->is_resuming)
            index = take_plain_events(player, index);
    }
}

void player_free(struct player *player) {
    free(player->effects.items);
    free(player->unpaid);
    free(player->unpaid_since);
}
