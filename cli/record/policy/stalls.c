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
    uint64_t first_new_event; // no earlier excerpt had it
    uint64_t arrived_ns;
    size_t opening; // the first moves stand for what was open at the start
    ARRAY(struct move) moves;
};

struct watched_thread {
    uint32_t pid, tid;
    uint64_t next_event, first_new_event; // of those that were applied, and that were seen
    ARRAY(struct move) open[2];           // the watched calls and spans, innermost last
    ARRAY(struct digest) waiting;         // for an earlier excerpt; the latest first
};

static bool is_watched(const struct stalls *stalls, uint32_t function) {
    return stalls->known->list.items[function].stall_ns != NOT_WATCHED;
}

static inline void note_begin(struct stalls *stalls, struct digest *digest, uint32_t function,
                              uint64_t event, uint64_t ns) {
    ARRAY_PUSH(stalls->open[stalls->known->list.items[function].is_span], function);
    if (is_watched(stalls, function))
        ARRAY_PUSH(digest->moves, (struct move){event, ns, function, MOVE_BEGIN});
}

// Nearly all calls are quick, and leave no moves, unless an earlier excerpt has told of their
// start.
static inline void note_end(const struct stalls *stalls, struct digest *digest, uint32_t function,
                            uint64_t event, uint64_t ns) {
    if (!is_watched(stalls, function))
        return;
    const struct move *last =
        digest->moves.count > digest->opening ? &ARRAY_LAST(digest->moves) : NULL;
    if (last && last->kind == MOVE_BEGIN && last->function == function &&
        last->event >= digest->first_new_event &&
        ns - last->ns <= stalls->known->list.items[function].stall_ns)
        digest->moves.count--;
    else
        ARRAY_PUSH(digest->moves, (struct move){event, ns, function, MOVE_END});
}

static struct digest digest_of(struct stalls *stalls, const struct excerpt *excerpt,
                               uint64_t first_new_event) {
    uint64_t number = excerpt->facts.first_event;
    struct digest digest = {.first_event = number, .first_new_event = first_new_event};
    stalls->open[0].count = stalls->open[1].count = 0;
    for (int is_span = 0; is_span < 2; is_span++)
        ARRAY_EACH(function, *(is_span ? &excerpt->spans : &excerpt->calls))
            note_begin(stalls, &digest, *function, number, excerpt->facts.start_ns);
    digest.opening = digest.moves.count;
    ARRAY_EACH(event, excerpt->events) {
        index_array *open = &stalls->open[event->code == CODE_SPAN_END];
        uint64_t ns = excerpt_time_ns(excerpt, event->ticks);
        if (event->code >= FIRST_ENTRY_CODE) {
            note_begin(stalls, &digest, event->code - FIRST_ENTRY_CODE, number, ns);
        } else if ((leaves_a_call(event->code) || event->code == CODE_SPAN_END) && open->count) {
            note_end(stalls, &digest, open->items[--open->count], number, ns);
        } else if (event->code == CODE_PAUSE) {
            stalls->open[0].count = stalls->open[1].count = 0;
            ARRAY_PUSH(digest.moves, (struct move){number, ns, 0, MOVE_PAUSE});
        }
        number++;
    }
    digest.end_event = number;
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
    struct digest digest = digest_of(stalls, excerpt, thread->first_new_event);
    thread->first_new_event = MAXIMUM(thread->first_new_event, digest.end_event);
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
