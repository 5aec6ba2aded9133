// Every call in time order. Threads are merged as they are read, so the first line comes at once.
#include "libfmt/query/titles.h"
#include "libfmt/text/text.h"
#include "libfmt/writers/terminal/replay_tail.h"
#include "libraw/base/heap.h"

struct player {
    struct cursor *cursor;
    struct storyline story;
    char *title; // NULL until it is needed
    index_array
        open; // the functions whose opening lines were printed, and not yet their closing ones
};

static bool add_to_story(void *story, const struct batch *batch) {
    storyline_add(story, batch);
    return true;
}

static struct player *player_new(const struct replay *replay, uint32_t thread) {
    const struct timeline *timeline = replay->timeline;
    struct player *player = allocate_zeroed(1, sizeof *player);
    player->story = (struct storyline){.dump = &timeline->trace->dump,
                                       .min_duration_ns = replay->options->min_duration_ns};
    player->cursor = cursor_open(timeline->trace, timeline->selection, thread, timeline->log,
                                 add_to_story, &player->story);
    return player;
}

// Returns the thread's next line, or NULL after its last.
static const struct story_line *advance(struct player *player) {
    const struct story_line *line;
    while (!(line = storyline_peek(&player->story)) && cursor_advance(player->cursor)) {
    }
    return line;
}

static void player_free(struct player **player) {
    if (!*player)
        return;
    cursor_close((*player)->cursor);
    storyline_free(&(*player)->story);
    free((*player)->title);
    free((*player)->open.items);
    free(*player);
    *player = NULL;
}

// A span may end before or after the calls around it.
static void follow_line(index_array *open, const struct story_line *line) {
    if (line->kind == LINE_OPEN)
        ARRAY_PUSH(*open, line->function);
    for (size_t i = open->count; line->kind == LINE_CLOSE && i--;) {
        if (open->items[i] == line->function) {
            memmove(&open->items[i], &open->items[i + 1],
                    (--open->count - i) * sizeof *open->items);
            break;
        }
    }
}

// Indentation alone does not tell whose callee a line is once another thread has come in between.
static void put_switch(const struct replay *replay, struct player *player, uint32_t thread) {
    const struct screen *screen = &replay->options->screen;
    player->title = player->title ?: thread_title(replay->timeline->trace, thread);
    AUTO_FREE char *text =
        format_text("-- thread %s%s", player->title, player->open.count ? ", in " : "");
    fputs(screen->has_color ? "\033[1m" : "", screen->out);
    size_t used = text_put_start(screen->out, text, screen->width);
    if (player->open.count && used < screen->width)
        replay_put_function(replay, ARRAY_LAST(player->open), screen->width - used);
    fputs(screen->has_color ? "\033[0m\n" : "\n", screen->out);
}

static bool comes_first(const min_heap *others, const struct story_line *line, uint32_t index) {
    const struct heap_item *rival = others->items;
    return !others->count || line->time_ns < rival->key ||
           (line->time_ns == rival->key && index < rival->index);
}

// A thread takes memory only between its first line and its last.
static void put_merged(const struct replay *replay) {
    const struct trace *trace = replay->timeline->trace;
    const struct selection *selection = replay->timeline->selection;
    FILE *out = replay->options->screen.out;
    AUTO_FREE struct player **players =
        allocate_zeroed(selection->thread_count, sizeof(struct player *));
    min_heap next = {0};
    for (uint32_t i = 0; i < selection->thread_count; i++)
        heap_push(&next, selected_thread(trace, selection, i)->start_ns, i);
    replay_put_heading(replay);
    uint32_t last_printed = selection->thread_count > 1 ? NO_INDEX : 0;
    while (next.count && !ferror(out)) {
        uint32_t i = heap_pop(&next).index;
        struct player *player = players[i] =
            players[i] ?: player_new(replay, selection->threads[i]);
        const struct story_line *line;
        while ((line = advance(player)) && comes_first(&next, line, i) && !ferror(out)) {
            if (last_printed != i)
                put_switch(replay, player, selection->threads[i]);
            last_printed = i;
            replay_put_line(replay, selected_thread(trace, selection, i)->tid, line);
            follow_line(&player->open, line);
            storyline_take(&player->story);
        }
        if (line)
            heap_push(&next, line->time_ns, i);
        else
            player_free(&players[i]);
    }
    for (size_t i = 0; i < selection->thread_count; i++)
        player_free(&players[i]);
    free(next.items);
}

static void write_replay(const struct timeline *timeline, const struct output_options *options) {
    // Lines show only true times, and these are quicker to read.
    struct selection selection = *timeline->selection;
    selection.raw_times = true;
    struct timeline raw = *timeline;
    raw.selection = &selection;
    (options->tail ? replay_put_tails : put_merged)(&(struct replay){&raw, options});
}

const struct writer replay_writer = {.of_timeline = write_replay};
