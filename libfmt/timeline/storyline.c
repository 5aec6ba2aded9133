#include "libfmt/timeline/storyline.h"

#include <inttypes.h>

#include "libfmt/text/text.h"
#include "libfmt/timeline/pairing.h"

static char *describe_mark(const struct mark *mark) {
    static const char *const kinds[MARK_CODES] = {[MARK_INSTANT] = "instant",
                                                  [MARK_COUNTER] = "counter",
                                                  [MARK_FLOW_START] = "flow start",
                                                  [MARK_FLOW_STEP] = "flow step",
                                                  [MARK_FLOW_END] = "flow end",
                                                  [MARK_ASYNC_BEGIN] = "async begin",
                                                  [MARK_ASYNC_INSTANT] = "async instant",
                                                  [MARK_ASYNC_END] = "async end"};
    AUTO_FREE char *text = NULL;
    size_t size;
    FILE *out = checked(open_memstream(&text, &size));
    if (kinds[mark->code])
        fprintf(out, "* %s %s%s%s", kinds[mark->code], mark->category, *mark->category ? ":" : "",
                mark->name);
    if (mark_is_paired(mark))
        fprintf(out, " #%" PRIu64, mark->id);
    struct mark_args args = mark->args;
    for (struct mark_arg arg; mark_args_next(&args, &arg);) {
        if (arg.type == ARG_TEXT)
            fprintf(out, " %s=\"%s\"", arg.key, arg.text);
        else if (arg.type == ARG_REAL)
            fprintf(out, " %s=%.10g", arg.key, arg.real);
        else
            fprintf(out, " %s=%" PRId64, arg.key, arg.integer);
    }
    fclose(out);
    return text_clean(text);
}

static char *describe_event(const struct batch *batch, size_t i) {
    return batch->extra[i] == NO_INDEX ? NULL : describe_mark(&batch->marks.items[batch->extra[i]]);
}

static struct story_call open_call(struct storyline *story, uint32_t function, bool is_resumed,
                                   char *detail) {
    struct story_call call = {function, story->depth++, story->now_ns,
                              story->first + story->lines.count};
    ARRAY_PUSH(story->lines, (struct story_line){.kind = LINE_OPEN,
                                                 .function = function,
                                                 .depth = call.depth,
                                                 .is_resumed = is_resumed,
                                                 .time_ns = call.time_ns,
                                                 .detail = detail});
    return call;
}

static void close_call(struct storyline *story, struct story_call call, enum event_kind kind) {
    story->depth--;
    struct story_line line = {.kind = LINE_CLOSE,
                              .function = call.function,
                              .depth = call.depth,
                              .is_suspended = kind == EVENT_SUSPEND,
                              .is_abandoned = story->is_abandoned,
                              .time_ns = story->now_ns,
                              .duration_ns = story->now_ns - call.time_ns};
    struct story_line *open = call.line >= story->first + story->head
                                  ? &story->lines.items[call.line - story->first]
                                  : NULL;
    bool is_last = open && open == &ARRAY_LAST(story->lines);
    bool is_too_short =
        kind != EVENT_SPAN_END && !line.is_abandoned && line.duration_ns < story->min_duration_ns;
    if (open && is_too_short) {
        open->kind = LINE_DROPPED;
        story->lines.count -= is_last;
    } else if (is_last) {
        open->kind = LINE_LEAF;
        open->duration_ns = line.duration_ns;
        open->is_suspended = line.is_suspended;
        open->is_abandoned = line.is_abandoned;
    } else {
        if (open)
            open->is_settled = true;
        ARRAY_PUSH(story->lines, line);
    }
}

static void take_event(struct storyline *story, const struct batch *batch, size_t i) {
    uint32_t function = event_function(batch->events[i]);
    enum event_kind kind = event_kind(batch->events[i]);
    story->now_ns = batch->time_ns[i];
    story->is_abandoned |= kind == EVENT_ABANDON;
    if (event_enters(batch->events[i])) {
        struct story_call call = timeline_draws(story->dump, function)
                                     ? open_call(story, function, kind == EVENT_RESUME, NULL)
                                     : (struct story_call){0};
        ARRAY_PUSH(story->calls, call);
    } else if (event_leaves(batch->events[i])) {
        struct story_call call = story->calls.items[--story->calls.count];
        if (call.function)
            close_call(story, call, kind);
    } else if (kind == EVENT_SPAN_BEGIN) {
        struct story_call span = open_call(story, function, false, describe_event(batch, i));
        ARRAY_PUSH(story->spans, span);
    } else if (kind == EVENT_SPAN_END) {
        close_call(story, story->spans.items[--story->spans.count], kind);
    } else if (kind == EVENT_MARK) {
        ARRAY_PUSH(story->lines, (struct story_line){.kind = LINE_MARK,
                                                     .depth = story->depth,
                                                     .time_ns = story->now_ns,
                                                     .detail = describe_event(batch, i)});
    } else if (kind == EVENT_STALL && story->now_ns - batch->extra[i] >= story->min_duration_ns) {
        ARRAY_PUSH(story->lines,
                   (struct story_line){.kind = LINE_STALL,
                                       .depth = story->depth,
                                       .time_ns = batch->extra[i],
                                       .duration_ns = story->now_ns - batch->extra[i]});
    }
}

void storyline_add(struct storyline *story, const struct batch *batch) {
    if (story->head > story->lines.count / 2) {
        story->lines.count -= story->head;
        memmove(story->lines.items, story->lines.items + story->head,
                story->lines.count * sizeof *story->lines.items);
        story->first += story->head;
        story->head = 0;
    }
    story->is_abandoned &= !batch->is_first;
    for (size_t i = 0; i < batch->count; i++)
        take_event(story, batch, i);
}

static bool may_be_dropped(const struct storyline *story, const struct story_line *line) {
    return line->kind == LINE_OPEN && !line->is_settled &&
           story->now_ns - line->time_ns < story->min_duration_ns;
}

const struct story_line *storyline_peek(struct storyline *story) {
    while (story->head < story->lines.count && story->lines.items[story->head].kind == LINE_DROPPED)
        story->head++;
    if (story->head == story->lines.count)
        return NULL;
    const struct story_line *line = &story->lines.items[story->head];
    bool may_be_leaf =
        line->kind == LINE_OPEN && !line->is_settled && story->head + 1 == story->lines.count;
    return may_be_leaf || may_be_dropped(story, line) ? NULL : line;
}

void storyline_take(struct storyline *story) {
    free(story->lines.items[story->head++].detail);
}

uint64_t storyline_keep_last(struct storyline *story, size_t wanted) {
    size_t start = story->lines.count;
    while (start > story->head && wanted) {
        const struct story_line *line = &story->lines.items[--start];
        wanted -= (line->kind == LINE_OPEN || line->kind == LINE_LEAF || line->kind == LINE_MARK) &&
                  !may_be_dropped(story, line);
    }
    while (storyline_peek(story) && story->head < start)
        storyline_take(story);
    return wanted ? 0 : story->first + start;
}

void storyline_free(struct storyline *story) {
    while (story->head < story->lines.count)
        storyline_take(story);
    free(story->lines.items);
    free(story->calls.items);
    free(story->spans.items);
}
