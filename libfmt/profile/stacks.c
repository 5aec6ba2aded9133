#include "libfmt/profile/stacks.h"

#include "libfmt/query/filter.h"

// Follows a thread's filtered batches up to the moment that is wanted.
struct watch {
    struct open_calls open;
    uint64_t at_ns; // becomes the thread's end, if that comes first
    bool has_arrived, has_ended;
};

static bool take_all(void *context, const struct batch *batch) {
    open_calls_follow(&((struct watch *)context)->open, batch, batch->count);
    return true;
}

// Unlike a stretch, the final stack has the true starts of calls from before what --keep-last kept.
static void watch_end(struct watch *watch, struct decoder *decoder, uint32_t thread,
                      const struct trace *trace, const struct selection *selection) {
    struct batch batch = {.thread = thread, .is_first = true, .is_last = true};
    open_calls_put(decoder_final_stack(decoder, thread, &watch->at_ns), &batch, 0, 0);
    struct filter filter = {trace, selection, take_all, watch};
    filter_apply(&filter, &batch);
    filter_free(&filter);
    batch_free(&batch);
    watch->has_ended = true;
}

static bool take_until_moment(void *context, const struct batch *batch) {
    struct watch *watch = context;
    size_t count = 0;
    for (; !watch->has_arrived && count < batch->count; count += !watch->has_arrived) {
        uint32_t event = batch->events[count];
        bool is_at_edge = batch->time_ns[count] >= watch->at_ns;
        watch->has_ended = event_kind(event) == EVENT_ABANDON && !is_at_edge;
        watch->has_arrived = watch->has_ended || is_at_edge;
        if (watch->has_ended)
            watch->at_ns = batch->time_ns[count];
    }
    open_calls_follow(&watch->open, batch, count);
    return true;
}

static bool is_always_enough(void *context) {
    (void)context;
    return true;
}

// The tree may keep a span past its end, and enters it again when it moves to a caller. Returns
// when the span truly began, or NULL if it has ended. Those before `*next` are taken.
static const struct opening *true_span(const struct open_calls *open, uint32_t function,
                                       size_t *next) {
    for (size_t i = *next; i < open->spans.count; i++) {
        if (event_function(open->spans.items[i].event) == function) {
            *next = i + 1;
            return &open->spans.items[i];
        }
    }
    return NULL;
}

// Nobody saw when such a process ended, so its calls are known to last only until its last event.
static bool hides_its_end(enum ending ending) {
    return ending == ENDING_NONE || ending == ENDING_VANISHED || ending == ENDING_CUT;
}

static struct stack_group group_of_one(const struct watch *watch, const struct dump *dump,
                                       const struct rows *rows, uint32_t thread) {
    const struct process *process = &dump->processes.items[dump->threads.items[thread].process];
    struct stack_group group = {.ending = watch->has_ended ? process->ending : ENDING_LIVE};
    if (group.ending != ENDING_LIVE && group.ending != ENDING_SNAPSHOT)
        group.ending_code = process->ending_code;
    size_t next_span = 0;
    ARRAY_EACH(entry, watch->open.entries) {
        uint32_t function = event_function(entry->event);
        const struct opening *start = dump->functions.items[function].kind == FUNCTION_SPAN
                                          ? true_span(&watch->open, function, &next_span)
                                          : entry;
        if (!start)
            continue;
        uint64_t ns = watch->at_ns - start->time_ns;
        bool lacks_start =
            event_kind(entry->event) == EVENT_RESUME && start->time_ns == entry->time_ns;
        ARRAY_PUSH(group.levels, (struct stack_level){rows->row_of[function], ns, ns,
                                                      lacks_start || hides_its_end(group.ending)});
    }
    return group;
}

// Takes over the levels.
static void join_group(struct stacks *stacks, struct intern_table *keys, struct stack_group one,
                       uint32_t thread) {
    index_array key = {0};
    ARRAY_PUSH(key, one.ending);
    ARRAY_PUSH(key, one.ending_code);
    ARRAY_EACH(level, one.levels)
        ARRAY_PUSH(key, level->row);
    uint32_t index = intern_add(keys, key.items, key.count * sizeof *key.items);
    free(key.items);
    if (index >= stacks->groups.count) {
        ARRAY_PUSH(one.threads, thread);
        ARRAY_PUSH(stacks->groups, one);
        return;
    }
    struct stack_group *group = &stacks->groups.items[index];
    for (size_t i = 0; i < one.levels.count; i++) {
        struct stack_level *level = &group->levels.items[i];
        level->least_ns = MINIMUM(level->least_ns, one.levels.items[i].least_ns);
        level->greatest_ns = MAXIMUM(level->greatest_ns, one.levels.items[i].greatest_ns);
        level->is_lower_bound |= one.levels.items[i].is_lower_bound;
    }
    ARRAY_PUSH(group->threads, thread);
    free(one.levels.items);
}

static int most_telling_first(const void *first, const void *second) {
    const struct stack_group *a = first, *b = second;
    int order = COMPARE(b->ending == ENDING_LIVE || b->ending == ENDING_SNAPSHOT,
                        a->ending == ENDING_LIVE || a->ending == ENDING_SNAPSHOT);
    order = order ?: COMPARE(b->ending == ENDING_SIGNALED, a->ending == ENDING_SIGNALED);
    order = order ?: COMPARE(b->threads.count, a->threads.count);
    return order ?: COMPARE(a->threads.items[0], b->threads.items[0]);
}

void stacks_find(struct stacks *stacks, const struct trace *trace,
                 const struct selection *selection, const struct rows *rows, struct read_log *log) {
    *stacks = (struct stacks){0};
    // The start of a window would clip the calls, and the kernel's records would add none.
    struct selection unclipped = *selection;
    unclipped.has_window = stacks_are_earlier(trace, selection);
    unclipped.from_ns = 0;
    unclipped.is_estimated = NULL;
    unclipped.raw_times = true;
    struct findings findings = {0};
    struct decoder *decoder = decoder_new(&trace->dump, true, &findings);
    struct intern_table keys = {0};
    for (size_t i = 0; i < selection->thread_count; i++) {
        uint32_t thread = selection->threads[i];
        struct watch watch = {.at_ns = selection->to_ns};
        if (!trace->dump.threads.items[thread].frame_count)
            continue;
        if (unclipped.has_window)
            selection_read_end(trace, &unclipped, thread, log, take_until_moment, is_always_enough,
                               &watch);
        else
            watch_end(&watch, decoder, thread, trace, &unclipped);
        struct stack_group one = group_of_one(&watch, &trace->dump, rows, thread);
        if (one.levels.count)
            join_group(stacks, &keys, one, thread);
        else
            stacks->empty_count++;
        open_calls_free(&watch.open);
    }
    ARRAY_SORT(stacks->groups, most_telling_first);
    intern_table_free(&keys);
    decoder_free(decoder);
    read_log_take_findings(log, selection->threads, selection->thread_count, &findings);
}

void stacks_free(struct stacks *stacks) {
    ARRAY_EACH(group, stacks->groups) {
        free(group->levels.items);
        free(group->threads.items);
    }
    free(stacks->groups.items);
}
