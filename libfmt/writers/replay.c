// Every call in time order. Threads are merged as they are read, so the first line comes at once.
#include "libfmt/profile/storyline.h"
#include "libfmt/text/text.h"
#include "libfmt/text/units.h"
#include "libfmt/writers/writers.h"
#include "libraw/base/heap.h"

enum { FIGURES_WIDTH = 30, LEAST_NAME = 26, MAX_INDENT = 120 };

struct printer {
    struct report *report;
    const struct output_options *options;
    const struct rows *rows;
};

static void put_heading(FILE *out) {
    fprintf(out, "%12s %7s %8s call\n", "time", "thread", "duration");
}

static void put_line(const struct printer *printer, uint32_t tid, const struct story_line *line) {
    const struct screen *screen = &printer->options->screen;
    FILE *out = screen->out;
    bool has_duration = line->kind != LINE_OPEN && line->kind != LINE_MARK;
    bool is_unknown = line->duration_ns < printer->report->dump.clock.tick_ns;
    size_t used = (size_t)fprintf(out, "%12s %7u %8s ", format_moment(line->time_ns).text, tid,
                                  !has_duration ? ""
                                  : is_unknown  ? "?"
                                                : format_duration(line->duration_ns).text);
    size_t indent_limit =
        MINIMUM(MAX_INDENT, screen->width - MINIMUM(screen->width, FIGURES_WIDTH + LEAST_NAME));
    used += put_indent(out, line->depth, indent_limit < 40 ? 1 : 2, indent_limit);
    size_t room = screen->width - MINIMUM(screen->width, used);
    if (line->kind == LINE_MARK || line->kind == LINE_STALL) {
        text_put_start(out, line->detail ?: "[fprof]", room);
        putc('\n', out);
        return;
    }
    struct short_text suffix = format_short("%s%s%s", line->is_resumed ? " (resumed)" : "",
                                            line->is_abandoned   ? " (unfinished)"
                                            : line->is_suspended ? " (suspended)"
                                                                 : "",
                                            line->kind == LINE_OPEN ? " {" : "");
    room -= MINIMUM(room, strlen(suffix.text) +
                              (size_t)fprintf(out, "%s", line->kind == LINE_CLOSE ? "} " : ""));
    room -= MINIMUM(
        room,
        text_put_end(out, printer->rows->list.items[printer->rows->row_of[line->function]].label,
                     room));
    if (line->detail && room)
        text_put_start(out, line->detail, room);
    fputs(suffix.text, out);
    putc('\n', out);
}

struct player {
    struct decoder *decoder;
    struct batch batch;
    struct filter_state filter;
    struct storyline story;
};

// Returns the thread's next line, or NULL after its last.
static const struct story_line *advance(struct report *report, struct player *player) {
    const struct story_line *line;
    while (!(line = storyline_peek(&player->story)) && !player->story.has_ended) {
        decoder_next(player->decoder, &player->batch);
        storyline_add(&player->story,
                      filter_apply(&report->filter, &player->filter, &player->batch));
        player->story.has_ended |= player->filter.window.phase == AFTER_WINDOW;
    }
    return line;
}

static void player_free(struct player **player) {
    if (!*player)
        return;
    decoder_free((*player)->decoder);
    batch_free(&(*player)->batch);
    filter_state_free(&(*player)->filter);
    storyline_free(&(*player)->story);
    free(*player);
    *player = NULL;
}

// A thread takes memory only between its first line and its last.
static void put_merged(const struct printer *printer) {
    struct report *report = printer->report;
    FILE *out = printer->options->screen.out;
    AUTO_FREE struct player **players =
        allocate_zeroed(report->threads.count, sizeof(struct player *));
    min_heap next = {0};
    for (uint32_t i = 0; i < report->threads.count; i++)
        heap_push(&next, report_thread(report, i)->start_ns, i);
    put_heading(out);
    while (next.count && !ferror(out)) {
        uint32_t i = heap_pop(&next).index;
        struct player *player = players[i];
        if (!player) {
            player = players[i] = allocate_zeroed(1, sizeof *player);
            player->story = (struct storyline){
                .dump = &report->dump, .min_duration_ns = printer->options->min_duration_ns};
            player->decoder = decoder_new(&report->dump, true, &report->findings);
            decoder_start(player->decoder, report->threads.indices[i]);
        }
        const struct story_line *line;
        while ((line = advance(report, player)) &&
               (!next.count || line->time_ns <= next.items[0].key) && !ferror(out)) {
            put_line(printer, report_thread(report, i)->tid, line);
            storyline_take(&player->story);
        }
        if (line)
            heap_push(&next, line->time_ns, i);
        else
            player_free(&players[i]);
    }
    for (size_t i = 0; i < report->threads.count; i++)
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

static void put_tail(const struct printer *printer, struct storyline *story,
                     const struct thread *thread) {
    FILE *out = printer->options->screen.out;
    AUTO_FREE char *title = thread_title(thread);
    index_array stack = {0};
    fprintf(out, "%sthread %s\n", thread == report_thread(printer->report, 0) ? "" : "\n", title);
    put_heading(out);
    for (const struct story_line *line; (line = storyline_peek(story)); storyline_take(story)) {
        if (line->is_abandoned)
            ARRAY_PUSH(stack, line->function);
        if (!line->is_abandoned || line->kind != LINE_CLOSE)
            put_line(printer, thread->tid, line);
    }
    fputs(stack.count ? "ended in, innermost first:\n" : "ended with no call open\n", out);
    for (size_t i = 0, repeats; i < stack.count; i += repeats) {
        for (repeats = 1; i + repeats < stack.count && stack.items[i + repeats] == stack.items[i];)
            repeats++;
        struct short_text suffix =
            repeats > 1 ? format_short(" (%zu deep)", repeats) : format_short("%s", "");
        fputs("  ", out);
        text_put_end(out, printer->rows->list.items[printer->rows->row_of[stack.items[i]]].label,
                     printer->options->screen.width - 2 - strlen(suffix.text));
        fprintf(out, "%s\n", suffix.text);
    }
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
        put_tail(printer, &tail->story, &printer->report->dump.threads.items[batch->thread]);
    return !ferror(printer->options->screen.out);
}

bool write_replay(struct report *report, const struct output_options *options) {
    struct printer printer = {report, options, report_rows(report, options->names)};
    if (options->tail) {
        struct tail tail = {&printer,
                            {.dump = &report->dump, .min_duration_ns = options->min_duration_ns}};
        report_read(report, take_for_tail, &tail);
        storyline_free(&tail.story);
    } else {
        put_merged(&printer);
    }
    return true;
}
