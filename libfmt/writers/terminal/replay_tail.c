#include "libfmt/writers/terminal/replay_tail.h"

#include "libfmt/query/titles.h"
#include "libfmt/text/units.h"
#include "libfmt/writers/terminal/summary.h"

// A tail stays short, however deep the thread was.
enum { MORE_RETURNS = 16, INNER_CALLS = 80, OUTER_CALLS = 20 };

struct stacked_call {
    uint32_t function;
    size_t repeats;
};

typedef ARRAY(struct stacked_call) call_stack;

static void add_call(call_stack *stack, uint32_t function) {
    if (!stack->count || ARRAY_LAST(*stack).function != function)
        ARRAY_PUSH(*stack, (struct stacked_call){function, 0});
    ARRAY_LAST(*stack).repeats++;
}

static void put_stack(const struct replay *replay, const call_stack *stack) {
    const struct screen *screen = &replay->options->screen;
    fputs(stack->count ? "ended in, innermost first:\n" : "ended with no call open\n", screen->out);
    size_t skipped = 0;
    for (size_t i = 0; i < stack->count; i++) {
        const struct stacked_call *call = &stack->items[i];
        if (i >= INNER_CALLS && i + OUTER_CALLS < stack->count) {
            skipped += call->repeats;
            continue;
        }
        if (skipped)
            fprintf(screen->out, "  … %zu more\n", skipped);
        skipped = 0;
        struct short_text suffix = call->repeats > 1 ? format_short(" (%zu deep)", call->repeats)
                                                     : (struct short_text){""};
        fputs("  ", screen->out);
        replay_put_function(replay, call->function, screen->width - 2 - strlen(suffix.text));
        fprintf(screen->out, "%s\n", suffix.text);
    }
}

static void put_skipped_returns(const struct replay *replay, size_t returns, size_t shown) {
    if (returns > shown)
        fprintf(replay->options->screen.out, "%*s… %zu more return\n", REPLAY_FIGURES_WIDTH, "",
                returns - shown);
}

// A program's own crash handler looks like any callee of the function that crashed, and may well
// make all of the last calls.
static void put_crash_hint(const struct replay *replay, const struct thread *thread) {
    const struct dump *dump = &replay->timeline->trace->dump;
    const struct process *process = &dump->processes.items[thread->process];
    bool has_died = process->ending == ENDING_SIGNALED || process->ending == ENDING_VANISHED;
    if (has_died && !replay->timeline->selection->description)
        note_put(
            &replay->options->screen,
            "If one of these calls is a crash handler, --exclude NAME shows what came before it.");
}

static void put_tail(const struct replay *replay, struct storyline *story, uint32_t index) {
    const struct thread *thread = &replay->timeline->trace->dump.threads.items[index];
    FILE *out = replay->options->screen.out;
    AUTO_FREE char *title = thread_title(replay->timeline->trace, index);
    fprintf(out, "thread %s\n", title);
    replay_put_heading(replay);
    call_stack stack = {0};
    size_t returns = 0, max_returns = replay->options->tail + MORE_RETURNS; // in a row
    for (const struct story_line *line; (line = storyline_peek(story)); storyline_take(story)) {
        if (line->is_abandoned)
            add_call(&stack, line->function);
        if (line->kind != LINE_CLOSE && line->kind != LINE_STALL) {
            put_skipped_returns(replay, returns, max_returns);
            returns = 0;
        }
        returns += line->kind == LINE_CLOSE && !line->is_abandoned;
        if (returns <= max_returns && !(line->kind == LINE_CLOSE && line->is_abandoned))
            replay_put_line(replay, thread->tid, line);
    }
    put_skipped_returns(replay, returns, max_returns);
    if (stack.count > 1)
        put_crash_hint(replay, thread);
    put_stack(replay, &stack);
    free(stack.items);
}

struct tail {
    const struct replay *replay;
    struct storyline story;
    uint64_t lead_in_lines; // these stand for calls that are open, and not for all that happened
    uint64_t first_kept;
};

static bool take_batch(void *context, const struct batch *batch) {
    struct tail *tail = context;
    struct storyline *story = &tail->story;
    size_t wanted = tail->replay->options->tail;
    if (batch->is_first) {
        storyline_free(story);
        *story = (struct storyline){.dump = &tail->replay->timeline->trace->dump,
                                    .min_duration_ns = tail->replay->options->min_duration_ns};
        tail->lead_in_lines = 0;
    }
    storyline_add(story, batch);
    if (batch->is_lead_in)
        tail->lead_in_lines = story->first + story->lines.count;
    // Looking back is worth it only once the queue has doubled.
    if (batch->is_last || (story->lines.count - story->head) / 4 > wanted)
        tail->first_kept = storyline_keep_last(story, wanted);
    return true;
}

static bool has_enough(void *context) {
    const struct tail *tail = context;
    return tail->first_kept > tail->lead_in_lines;
}

void replay_put_tails(const struct replay *replay) {
    const struct timeline *timeline = replay->timeline;
    FILE *out = replay->options->screen.out;
    struct tail tail = {.replay = replay};
    for (size_t i = 0; i < timeline->selection->thread_count && !ferror(out); i++) {
        uint32_t thread = timeline->selection->threads[i];
        selection_read_end(timeline->trace, timeline->selection, thread, timeline->log, take_batch,
                           has_enough, &tail);
        fputs(i ? "\n" : "", out);
        put_tail(replay, &tail.story, thread);
    }
    storyline_free(&tail.story);
}
