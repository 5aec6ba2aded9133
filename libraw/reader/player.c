#include "libraw/reader/player.h"

enum {
    MIN_SHOWN_STALL_NS = 20000,
    // With no such limit, a hook's cost that was measured too high would pile up over many short
    // calls, and then be taken from a long one.
    MAX_UNPAID_HOOKS = 4,
    TIME_SHIFT = 16,
    CALL_STEP = sizeof(uint32_t),
    SPECIAL = INT32_MIN,
    TIME_FRACTION_MASK = (1 << TIME_SHIFT) - 1,
    WORK_FRACTION_MASK = (1 << COST_SHIFT) - 1,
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

// There are three inner loops, and none is inlined: as one they would be short of registers.
//
// This one takes plain entries and exits, with no branch that depends on which it is. It stops at
// any other event, and returns how many it took.
static __attribute__((noinline)) size_t take_calls(struct player *player, struct plain_run *run,
                                                   size_t first, size_t count) {
    uint32_t *restrict events = run->events, *top = run->top;
    uint64_t *restrict running = run->work_ns; // until put_work replaces them
    const struct effect *effects = player->effects.items;
    const uint16_t *codes = player->columns.codes + first;
    const intptr_t floor = (intptr_t)run->floor;
    size_t i = 0;
#pragma GCC unroll 4
    for (; i < count; i++) {
        struct effect effect = effects[codes[i]];
        intptr_t next_top = (intptr_t)top + effect.stack_step;
        if (__builtin_expect(next_top < floor, 0))
            break;
        running[i] = *top;
        top[1] = events[i] = effect.event; // an exit's lands above the stack
        top = (uint32_t *)next_top;
    }
    run->top = top;
    return i;
}

// `works` comes with the function that ran before each event. Returns the work in all.
static __attribute__((noinline)) uint64_t put_work(struct player *player, size_t first,
                                                   size_t count, uint64_t *restrict works) {
    int64_t *restrict unpaid = player->unpaid;
    const uint8_t *deltas = player->columns.deltas + first;
    const uint64_t start_ns = player->nesting->work_ns;
    uint64_t work = player->work_fraction;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        work += pay(player->work_steps[deltas[i]], &unpaid[works[i]]);
        works[i] = start_ns + (work >> COST_SHIFT);
    }
    player->work_fraction = work & WORK_FRACTION_MASK;
    return work >> COST_SHIFT;
}

// Returns the fixed-point time that passes.
static __attribute__((noinline)) int64_t put_times(const struct player *player, size_t first,
                                                   size_t count, uint64_t start_ns,
                                                   uint64_t *restrict times) {
    const uint8_t *deltas = player->columns.deltas + first;
    const int64_t fraction = player->elapsed & TIME_FRACTION_MASK;
    int64_t elapsed = fraction;
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        elapsed += player->time_steps[deltas[i]];
        times[i] = start_ns + (uint64_t)(elapsed >> TIME_SHIFT);
    }
    return elapsed - fraction;
}

// How many events from `first` on have deltas that the inner loops can take.
static size_t count_plain_deltas(struct player *player, size_t first) {
    const uint8_t *deltas = player->columns.deltas;
    const size_t count = player->head->event_count;
    // Time never goes back, so while the frame's own is behind, the loops must not move it.
    if (player->elapsed < 0 || frame_time_ns(player) != player->nesting->time_ns) {
        player->next_move = MAXIMUM(player->next_move, first);
        while (player->next_move < count && !deltas[player->next_move])
            player->next_move++;
        return player->next_move - first;
    }
    if (player->next_escape < first) {
        const uint8_t *escape = memchr(deltas + first, DELTA_ESCAPE, count - first);
        player->next_escape = escape ? (size_t)(escape - deltas) : count;
    }
    return player->next_escape - first;
}

// Returns the index of the first event that is not a plain entry or exit.
static size_t take_plain_events(struct player *player, size_t first) {
    struct nesting *nesting = player->nesting;
    size_t count = count_plain_deltas(player, first);
    if (!count)
        return first;
    struct plain_run run = nesting_begin_run(nesting, count);
    if (!(count = take_calls(player, &run, first, count)))
        return first;
    const uint64_t start_ns = nesting->time_ns + nesting->clock_offset_ns;
    if (!player->unpaid)
        put_times(player, first, count, nesting->work_ns, run.work_ns);
    player->elapsed += put_times(player, first, count, start_ns, run.time_ns);
    uint64_t time_ns = run.time_ns[count - 1] - start_ns;
    nesting_pass(nesting, time_ns,
                 player->unpaid ? put_work(player, first, count, run.work_ns) : time_ns);
    nesting_end_run(nesting, count, run.top);
    return first + count;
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
    player->work_fraction = work & WORK_FRACTION_MASK;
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
    player->next_escape = player->next_move = 0;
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
