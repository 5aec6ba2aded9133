#include "libraw/reader/cpu_history.h"

#include "libraw/format/cpu_record.h"

void cpu_history_start(struct cpu_history *history, const struct thread *thread, uint64_t from_ns) {
    history->thread = thread;
    history->given_ns = MAXIMUM(from_ns, thread->start_ns) - thread->clock_offset_ns;
    history->piece = history->next_piece = history->end_piece = NULL;
    if (!thread->cpu.piece_count)
        return;
    const struct cpu_piece *pieces = history->dump->cpu.pieces.items + thread->cpu.first_piece;
    size_t low = 0;
    for (size_t high = thread->cpu.piece_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (pieces[middle].to_ns < history->given_ns)
            low = middle + 1;
        else
            high = middle;
    }
    history->next_piece = pieces + low;
    history->end_piece = pieces + thread->cpu.piece_count;
}

static void abandon_piece(struct cpu_history *history) {
    const struct record_place *place = &history->dump->cpu_records.items[history->piece->record];
    findings_add_damage(&history->findings,
                        (struct damage){place->source, place->offset, history->piece->body_size});
    history->piece = NULL;
}

static void open_piece(struct cpu_history *history) {
    const struct dump *dump = history->dump;
    const struct cpu_piece *piece = history->piece = history->next_piece++;
    history->state = piece->state;
    history->event_ns = piece->from_ns;
    history->events = (struct unpacker){0};
    if (!piece->body_size)
        return;
    if (history->record_plus_one != piece->record + 1) {
        const struct record_place *place = &dump->cpu_records.items[piece->record];
        struct record record;
        bool intact = inflate_record(&history->inflater, &dump->sources.items[place->source],
                                     place->offset, &history->content, &record);
        history->body = intact ? record.body : (struct unpacker){0};
        history->record_plus_one = piece->record + 1;
    }
    if (unpacker_left(&history->body) < (size_t)piece->body_offset + piece->body_size)
        abandon_piece(history);
    else
        history->events = unpacker_over(history->body.at + piece->body_offset, piece->body_size);
}

// Fills in the item for the time up to `to_ns`. Returns false if there is nothing to say of it.
static bool pass_until(struct cpu_history *history, uint64_t to_ns, uint32_t state,
                       struct cpu_item *item) {
    if (to_ns <= history->given_ns)
        return false;
    enum cpu_activity activity = state & CPU_ACTIVITY_MASK;
    uint64_t offset_ns = history->thread->clock_offset_ns;
    *item = (struct cpu_item){.kind = activity == CPU_UNKNOWN ? CPU_ITEM_UNSEEN : CPU_ITEM_WAIT,
                              .function =
                                  activity == CPU_BLOCKED ? FUNCTION_BLOCKED : FUNCTION_RUNNABLE,
                              .from_ns = history->given_ns + offset_ns,
                              .to_ns = to_ns + offset_ns,
                              .in_calls_only = state & CPU_IN_CALLS_ONLY};
    history->given_ns = to_ns;
    return activity != CPU_RUNNING;
}

static bool take_sample(struct cpu_history *history, uint32_t code, struct cpu_item *item) {
    const struct cpu_piece *piece = history->piece;
    if (history->event_ns < history->given_ns || history->event_ns > history->thread->cpu.to_ns)
        return false;
    history->given_ns = history->event_ns;
    uint64_t time_ns = history->event_ns + history->thread->clock_offset_ns;
    *item =
        (struct cpu_item){CPU_ITEM_SAMPLE, FUNCTION_ROOT,    time_ns,
                          time_ns,         piece->period_ns, history->state & CPU_IN_CALLS_ONLY};
    if (code >= FIRST_CPU_ENTRY_CODE)
        item->function =
            history->dump->cpu.entries.items[piece->first_entry + code - FIRST_CPU_ENTRY_CODE];
    else if (code == CPU_CODE_KERNEL)
        item->function = FUNCTION_KERNEL;
    else if (code == CPU_CODE_RUNTIME)
        item->function = NO_INDEX;
    // Where there is no counter to read, the hooks spend most of their time in the vDSO's clock.
    const struct dump *dump = history->dump;
    if (dump->clock.monotonic && history->thread->frame_count && item->function &&
        item->function == dump->cpu.vdso)
        item->function = NO_INDEX;
    return true;
}

// Takes one event of the piece, or its end.
static bool step(struct cpu_history *history, struct cpu_item *item) {
    const struct cpu_piece *piece = history->piece;
    uint64_t limit_ns = history->thread->cpu.to_ns;
    uint32_t state = history->state;
    if (!unpacker_left(&history->events)) {
        history->piece = NULL;
        return pass_until(history, MINIMUM(piece->to_ns, limit_ns), state, item);
    }
    uint64_t delta_ns = unpack_varint(&history->events);
    uint32_t code = unpack_at_most(&history->events, FIRST_CPU_ENTRY_CODE + piece->entry_count - 1);
    if (history->events.failed || delta_ns > piece->to_ns - history->event_ns) {
        abandon_piece(history);
        return false;
    }
    history->event_ns += delta_ns;
    if (code >= CPU_STATES)
        return take_sample(history, code, item);
    history->state = code;
    return pass_until(history, MINIMUM(history->event_ns, limit_ns), state, item);
}

struct cpu_item cpu_history_next(struct cpu_history *history) {
    const struct cpu_share *share = &history->thread->cpu;
    for (struct cpu_item item;;) {
        if (history->piece) {
            if (step(history, &item))
                return item;
        } else if (history->next_piece == history->end_piece ||
                   history->next_piece->from_ns > share->to_ns) {
            return (struct cpu_item){CPU_ITEM_UNSEEN, .to_ns = UINT64_MAX,
                                     .from_ns =
                                         history->given_ns + history->thread->clock_offset_ns};
        } else {
            uint64_t from_ns = MAXIMUM(history->next_piece->from_ns, share->from_ns);
            open_piece(history);
            if (pass_until(history, from_ns, CPU_UNKNOWN, &item))
                return item;
        }
    }
}

void cpu_history_free(struct cpu_history *history) {
    findings_free(&history->findings);
    inflater_free(&history->inflater);
    free(history->content.items);
}
