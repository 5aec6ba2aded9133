#include "cli/record/policy/stalls.h"

enum { MAX_WAITING = 64 };

enum move_kind { MOVE_BEGIN, MOVE_END, MOVE_PAUSE };

struct move {
    uint64_t event, ns;
    uint32_t function;
    enum move_kind kind;
};

struct digest {
    uint64_t first_event, end_event;
    uint64_t arrived_ns;
    size_t opening; // the first moves stand for what was open at the start
    ARRAY(struct move) moves;
};

struct watched_thread {
    uint32_t pid, tid;
    uint64_t next_event;
    ARRAY(struct move) open[2];   // the watched calls and spans, innermost last
    ARRAY(struct digest) waiting; // for an earlier excerpt; the latest first
};

static void note(const struct stalls *stalls, struct digest *digest, struct move move) {
    if (stalls->known->list.items[move.function].stall_ns != NOT_WATCHED)
        ARRAY_PUSH(digest->moves, move);
}

static void open_as(struct stalls *stalls, struct digest *digest, struct move move) {
    ARRAY_PUSH(stalls->open[stalls->known->list.items[move.function].is_span], move.function);
    note(stalls, digest, move);
}

static struct digest digest_of(struct stalls *stalls, const struct excerpt *excerpt) {
    struct digest digest = {.first_event = excerpt->facts.first_event};
    struct move move = {digest.first_event, excerpt->facts.start_ns, 0, MOVE_BEGIN};
    stalls->open[0].count = stalls->open[1].count = 0;
    for (int is_span = 0; is_span < 2; is_span++) {
        ARRAY_EACH(function, *(is_span ? &excerpt->spans : &excerpt->calls)) {
            move.function = *function;
            open_as(stalls, &digest, move);
        }
    }
    digest.opening = digest.moves.count;
    ARRAY_EACH(event, excerpt->events) {
        index_array *open = &stalls->open[event->code == CODE_SPAN_END];
        move.ns = excerpt_time_ns(excerpt, event->ticks);
        if (event->code >= FIRST_ENTRY_CODE) {
            open_as(stalls, &digest,
                    (struct move){move.event, move.ns, event->code - FIRST_ENTRY_CODE, MOVE_BEGIN});
        } else if ((leaves_a_call(event->code) || event->code == CODE_SPAN_END) && open->count) {
            note(stalls, &digest,
                 (struct move){move.event, move.ns, open->items[--open->count], MOVE_END});
        } else if (event->code == CODE_PAUSE) {
            stalls->open[0].count = stalls->open[1].count = 0;
            ARRAY_PUSH(digest.moves, (struct move){move.event, move.ns, 0, MOVE_PAUSE});
        }
        move.event++;
    }
    digest.end_event = move.event;
    return digest;
}

static void apply_move(struct stalls *stalls, struct watched_thread *thread, struct move move) {
    if (move.kind == MOVE_PAUSE) {
        thread->open[0].count = thread->open[1].count = 0;
        return;
    }
    const struct known_function *function = &stalls->known->list.items[move.function];
    __auto_type open = &thread->open[function->is_span];
    if (move.kind == MOVE_BEGIN) {
        ARRAY_PUSH(*open, move);
    } else if (open->count) {
        struct move begin = open->items[--open->count];
        if (begin.function == move.function && move.ns > begin.ns &&
            move.ns - begin.ns > function->stall_ns)
            ARRAY_PUSH(stalls->found,
                       (struct stall){function->name, thread->pid, thread->tid, begin.ns, move.ns});
    }
}

// After a gap, what is open is known to have run only since the start of the excerpt.
static void apply_digest(struct stalls *stalls, struct watched_thread *thread,
                         const struct digest *digest) {
    bool starts_over = digest->first_event > thread->next_event || !thread->next_event;
    if (starts_over)
        apply_move(stalls, thread, (struct move){.kind = MOVE_PAUSE});
    for (size_t i = starts_over ? 0 : digest->opening; i < digest->moves.count; i++)
        if (digest->moves.items[i].event >= thread->next_event)
            apply_move(stalls, thread, digest->moves.items[i]);
    thread->next_event = MAXIMUM(thread->next_event, digest->end_event);
}

static void apply_waiting(struct stalls *stalls, struct watched_thread *thread,
                          uint64_t before_ns) {
    while (thread->waiting.count) {
        struct digest *next = &ARRAY_LAST(thread->waiting);
        if (next->first_event > thread->next_event && next->arrived_ns >= before_ns &&
            thread->waiting.count <= MAX_WAITING)
            return;
        apply_digest(stalls, thread, next);
        free(next->moves.items);
        thread->waiting.count--;
    }
}

static int latest_first(const void *a, const void *b) {
    return COMPARE(((const struct digest *)b)->first_event,
                   ((const struct digest *)a)->first_event);
}

static struct watched_thread *thread_of(struct stalls *stalls, uint64_t process_key,
                                        uint32_t thread_key) {
    return thread_table_get(&stalls->threads, process_key, thread_key,
                            sizeof(struct watched_thread));
}

void stalls_take_excerpt(struct stalls *stalls, const struct excerpt *excerpt, uint64_t now_ns) {
    struct watched_thread *thread =
        thread_of(stalls, excerpt->process_key, excerpt->facts.thread_key);
    thread->pid = excerpt->pid;
    thread->tid = excerpt->facts.tid;
    struct digest digest = digest_of(stalls, excerpt);
    digest.arrived_ns = now_ns;
    ARRAY_PUSH(thread->waiting, digest);
    ARRAY_SORT(thread->waiting, latest_first);
    apply_waiting(stalls, thread, 0);
}

bool stalls_has_news(struct stalls *stalls, uint64_t process_key, const struct spool_block *block) {
    const struct watched_thread *thread = thread_of(stalls, process_key, block->facts.thread_key);
    uint64_t first = block->facts.first_event;
    uint64_t seen = thread->next_event > first ? thread->next_event - first : 0;
    return seen < MAX_FRAME_EVENTS &&
           slot_id(block->ring[(block->start + seen) % RING_SLOTS]) != CODE_NONE;
}

void stalls_pass_over_gaps(struct stalls *stalls, uint64_t before_ns) {
    ARRAY_EACH(entry, stalls->threads.entries)
        apply_waiting(stalls, entry->state, before_ns);
}

static void release_thread(void *state) {
    struct watched_thread *thread = state;
    ARRAY_EACH(digest, thread->waiting)
        free(digest->moves.items);
    free(thread->waiting.items);
    free(thread->open[0].items);
    free(thread->open[1].items);
    free(thread);
}

void stalls_forget_ended(struct stalls *stalls) {
    thread_table_sweep(&stalls->threads, release_thread);
}

void stalls_free(struct stalls *stalls) {
    thread_table_free(&stalls->threads, release_thread);
    free(stalls->found.items);
    free(stalls->open[0].items);
    free(stalls->open[1].items);
}
