// Every call in time order. Threads are merged as they are read, so the first line comes at once.
#include "libfmt/text/name_fit.h"
#include "libfmt/text/text.h"
#include "libfmt/text/units.h"
#include "libfmt/timeline/storyline.h"
#include "libfmt/writers/writers.h"
#include "libraw/base/heap.h"

enum { FIGURES_WIDTH = 30, LEAST_NAME = 30, WIDE_INDENT = 40, MAX_INDENT = 120 };

// A tail stays short, however deep the thread was.
enum { MORE_RETURNS = 16, INNER_FRAMES = 80, OUTER_FRAMES = 20 };

struct printer {
    const struct timeline *timeline;
    const struct output_options *options;
};

static void put_heading(FILE *out) {
    fprintf(out, "%12s %7s %8s call\n", "time", "thread", "duration");
}

// Returns the columns used.
static size_t put_function(const struct printer *printer, uint32_t function, size_t room) {
    const struct rows *rows = printer->timeline->rows;
    AUTO_FREE char *name = name_fit(rows->list.items[rows->row_of[function]].label, room);
    fputs(name, printer->options->screen.out);
    return text_width(name);
}

static void put_call(const struct printer *printer, const struct story_line *line, size_t room) {
    FILE *out = printer->options->screen.out;
    const char *prefix = line->kind == LINE_CLOSE ? "} " : "";
    const char *ending = line->is_suspended ? " (suspended)" : "";
    struct short_text suffix = format_short("%s%s%s", line->is_resumed ? " (resumed)" : "",
                                            line->is_abandoned ? " (unfinished)" : ending,
                                            line->kind == LINE_OPEN ? " {" : "");
    fputs(prefix, out);
    room -= MINIMUM(room, strlen(prefix) + strlen(suffix.text));
    room -= MINIMUM(room, put_function(printer, line->function, room));
    if (line->detail && room)
        text_put_start(out, line->detail, room);
    fputs(suffix.text, out);
}

static struct short_text duration_text(const struct dump *dump, const struct story_line *line) {
    if (line->kind == LINE_OPEN || line->kind == LINE_MARK)
        return (struct short_text){""};
    bool is_below_tick = line->duration_ns < (uint64_t)MIN_RESOLVED_TICKS * dump->clock.tick_ns;
    return is_below_tick ? (struct short_text){"?"} : format_duration(line->duration_ns);
}

static void put_line(const struct printer *printer, uint32_t tid, const struct story_line *line) {
    FILE *out = printer->options->screen.out;
    size_t width = printer->options->screen.width;
    size_t limit = MINIMUM(MAX_INDENT, width - MINIMUM(width, FIGURES_WIDTH + LEAST_NAME));
    size_t used = (size_t)fprintf(out, "%12s %7u %8s ", format_moment(line->time_ns).text, tid,
                                  duration_text(&printer->timeline->trace->dump, line).text);
    used += put_indent(out, line->depth, limit < WIDE_INDENT ? 1 : 2, limit);
    size_t room = width - MINIMUM(width, used);
    if (line->kind == LINE_MARK || line->kind == LINE_STALL)
        text_put_start(out, line->detail ?: "[fprof]", room);
    else
        put_call(printer, line, room);
    putc('\n', out);
}

struct player {
    struct cursor *cursor;
    struct storyline story;
};

// Returns the thread's next line, or NULL after its last.
static const struct story_line *advance(struct player *player) {
    const struct story_line *line;
    const struct batch *batch;
    while (!(line = storyline_peek(&player->story)) && (batch = cursor_next(player->cursor)))
        storyline_add(&player->story, batch);
    return line;
}

static void player_free(struct player **player) {
    if (!*player)
        return;
    cursor_close((*player)->cursor);
    storyline_free(&(*player)->story);
    free(*player);
    *player = NULL;
}

static bool comes_first(const min_heap *others, const struct story_line *line, uint32_t index) {
    const struct heap_item *rival = others->items;
    return !others->count || line->time_ns < rival->key ||
           (line->time_ns == rival->key && index < rival->index);
}

// A thread takes memory only between its first line and its last.
static void put_merged(const struct printer *printer) {
    const struct timeline *timeline = printer->timeline;
    const struct trace *trace = timeline->trace;
    // Lines show only true times, and these are quicker to read.
    struct selection selection = *timeline->selection;
    selection.raw_times = true;
    FILE *out = printer->options->screen.out;
    AUTO_FREE struct player **players =
        allocate_zeroed(selection.thread_count, sizeof(struct player *));
    min_heap next = {0};
    for (uint32_t i = 0; i < selection.thread_count; i++)
        heap_push(&next, selected_thread(trace, &selection, i)->start_ns, i);
    put_heading(out);
    while (next.count && !ferror(out)) {
        uint32_t i = heap_pop(&next).index;
        struct player *player = players[i];
        if (!player) {
            player = players[i] = allocate_zeroed(1, sizeof *player);
            player->story =
                (struct storyline){.dump = &timeline->trace->dump,
                                   .min_duration_ns = printer->options->min_duration_ns};
            player->cursor = cursor_open(trace, &selection, selection.threads[i], timeline->log);
        }
        const struct story_line *line;
        while ((line = advance(player)) && comes_first(&next, line, i) && !ferror(out)) {
            put_line(printer, selected_thread(trace, &selection, i)->tid, line);
            storyline_take(&player->story);
        }
        if (line)
            heap_push(&next, line->time_ns, i);
        else
            player_free(&players[i]);
    }
    for (size_t i = 0; i < selection.thread_count; i++)
        player_free(&players[i]);
    free(next.items);
}

struct tail {
    const struct printer *printer;
    struct storyline story;
};

// Drops lines from the front until only the last calls and marks are left.
static void trim(struct storyline *story, size_t wanted) {
    size_t start = story->lines.count;
    while (start > story->head && wanted) {
        enum line_kind kind = story->lines.items[--start].kind;
        wanted -= kind == LINE_OPEN || kind == LINE_LEAF || kind == LINE_MARK;
    }
    while (storyline_peek(story) && story->head < start)
        storyline_take(story);
}

struct frame {
    uint32_t function;
    size_t repeats;
};

typedef ARRAY(struct frame) frame_array;

static void add_frame(frame_array *stack, uint32_t function) {
    if (!stack->count || ARRAY_LAST(*stack).function != function)
        ARRAY_PUSH(*stack, (struct frame){function, 0});
    ARRAY_LAST(*stack).repeats++;
}

static void put_stack(const struct printer *printer, const frame_array *stack) {
    const struct screen *screen = &printer->options->screen;
    fputs(stack->count ? "ended in, innermost first:\n" : "ended with no call open\n", screen->out);
    size_t skipped = 0;
    for (size_t i = 0; i < stack->count; i++) {
        const struct frame *frame = &stack->items[i];
        if (i >= INNER_FRAMES && i + OUTER_FRAMES < stack->count) {
            skipped += frame->repeats;
            continue;
        }
        if (skipped)
            fprintf(screen->out, "  … %zu more\n", skipped);
        skipped = 0;
        struct short_text suffix = frame->repeats > 1 ? format_short(" (%zu deep)", frame->repeats)
                                                      : (struct short_text){""};
        fputs("  ", screen->out);
        put_function(printer, frame->function, screen->width - 2 - strlen(suffix.text));
        fprintf(screen->out, "%s\n", suffix.text);
    }
}

static void put_skipped_returns(const struct printer *printer, size_t returns, size_t shown) {
    if (returns > shown)
        fprintf(printer->options->screen.out, "%*s… %zu more return\n", FIGURES_WIDTH, "",
                returns - shown);
}

static void put_tail(const struct printer *printer, struct storyline *story,
                     const struct thread *thread) {
    FILE *out = printer->options->screen.out;
    AUTO_FREE char *title = thread_title(thread);
    read_log_hide_progress(printer->timeline->log);
    fprintf(out, "%sthread %s\n",
            thread == selected_thread(printer->timeline->trace, printer->timeline->selection, 0)
                ? ""
                : "\n",
            title);
    put_heading(out);
    frame_array stack = {0};
    size_t returns = 0, max_returns = printer->options->tail + MORE_RETURNS; // in a row
    for (const struct story_line *line; (line = storyline_peek(story)); storyline_take(story)) {
        if (line->is_abandoned)
            add_frame(&stack, line->function);
        if (line->kind != LINE_CLOSE && line->kind != LINE_STALL) {
            put_skipped_returns(printer, returns, max_returns);
            returns = 0;
        }
        returns += line->kind == LINE_CLOSE && !line->is_abandoned;
        if (returns <= max_returns && !(line->kind == LINE_CLOSE && line->is_abandoned))
            put_line(printer, thread->tid, line);
    }
    put_skipped_returns(printer, returns, max_returns);
    put_stack(printer, &stack);
    free(stack.items);
}

static bool take_for_tail(void *context, const struct batch *batch) {
    struct tail *tail = context;
    const struct printer *printer = tail->printer;
    storyline_add(&tail->story, batch);
    // Looking back is worth it only once the queue has doubled.
    if (batch->is_last || tail->story.lines.count - tail->story.head > 4 * printer->options->tail)
        trim(&tail->story, printer->options->tail);
    if (batch->is_last)
        put_tail(printer, &tail->story,
                 &printer->timeline->trace->dump.threads.items[batch->thread]);
    return !ferror(printer->options->screen.out);
}

static void write_replay(const struct timeline *timeline, const struct output_options *options) {
    struct printer printer = {timeline, options};
    if (options->tail) {
        struct tail tail = {
            &printer,
            {.dump = &timeline->trace->dump, .min_duration_ns = options->min_duration_ns}};
        timeline_read(timeline, take_for_tail, &tail);
        storyline_free(&tail.story);
    } else {
        put_merged(&printer);
    }
}

const struct writer replay_writer = {.of_timeline = write_replay};
