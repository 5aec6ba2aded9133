#include "libfmt/profile/stacks.h"

#include "libfmt/query/caveats.h"
#include "libfmt/query/titles.h"
#include "libfmt/writers/terminal/summary.h"

// A group stays short, however many threads it has and however deep they are.
enum { NAMED_THREADS = 8, INNER_LEVELS = 80, OUTER_LEVELS = 20 };

static void put_threads(const struct trace *trace, const struct stack_group *group,
                        const struct screen *screen) {
    size_t count = group->threads.count, size;
    AUTO_FREE char *text = NULL;
    FILE *out = checked(open_memstream(&text, &size));
    fputs(count > 1 ? format_short("%zu threads: ", count).text : "thread ", out);
    for (size_t i = 0; i < count && i < NAMED_THREADS; i++) {
        AUTO_FREE char *title = thread_title(trace, group->threads.items[i]);
        fprintf(out, "%s%s", i ? ", " : "", title);
    }
    if (count > NAMED_THREADS)
        fprintf(out, " +%zu more", count - NAMED_THREADS);
    if (group->ending != ENDING_LIVE && group->ending != ENDING_SNAPSHOT) {
        AUTO_FREE char *how = ending_text(group->ending, group->ending_code);
        fprintf(out, "; %s process %s", count > 1 ? "each one's" : "its", how);
    }
    fclose(out);
    note_put(screen, "%s", text);
}

static struct short_text length_text(uint64_t ns, const struct clock_summary *clock) {
    return ns < (uint64_t)MIN_RESOLVED_TICKS * clock->tick_ns ? (struct short_text){"?"}
                                                              : format_duration(ns);
}

static struct short_text age_text(const struct stack_level *level,
                                  const struct clock_summary *clock) {
    struct short_text least = length_text(level->least_ns, clock),
                      greatest = length_text(level->greatest_ns, clock);
    bool differs = strcmp(least.text, greatest.text) != 0;
    return format_short("%s%s%s%s", level->is_lower_bound ? ">" : "", least.text,
                        differs ? ".." : "", differs ? greatest.text : "");
}

// A function that called itself has one line, with the time of its outermost call.
static index_array fold_levels(const struct stack_group *group) {
    index_array firsts = {0};
    for (uint32_t i = 0; i < group->levels.count; i++)
        if (!i || group->levels.items[i].row != group->levels.items[i - 1].row)
            ARRAY_PUSH(firsts, i);
    ARRAY_PUSH(firsts, (uint32_t)group->levels.count);
    return firsts;
}

// Returns whether a time is a lower bound.
static bool put_levels(const struct timeline *timeline, const struct stack_group *group,
                       const struct screen *screen) {
    index_array firsts = fold_levels(group);
    size_t count = firsts.count - 1;
    bool has_bounds = false;
    struct table table = {.figure_count = 1};
    table_add_figure(&table, "open for");
    table_add_name(&table, 0, "call, innermost first", "");
    for (size_t i = count; i--;) {
        if (count - i > INNER_LEVELS && i > OUTER_LEVELS) {
            table_add_figure(&table, "");
            table_add_name(
                &table, 0,
                format_short("… %u more", firsts.items[i + 1] - firsts.items[OUTER_LEVELS]).text,
                "");
            i = OUTER_LEVELS;
            continue;
        }
        const struct stack_level *level = &group->levels.items[firsts.items[i]];
        uint32_t depth = firsts.items[i + 1] - firsts.items[i];
        table_add_figure(&table, age_text(level, &timeline->trace->dump.clock).text);
        table_add_name(&table, 0, timeline->rows->list.items[level->row].label,
                       depth > 1 ? format_short(" (%u deep)", depth).text : "");
        has_bounds |= level->is_lower_bound;
    }
    table_print(&table, screen);
    free(firsts.items);
    return has_bounds;
}

static void write_stacks(const struct timeline *timeline, const struct output_options *options) {
    const struct screen *screen = &options->screen;
    const struct selection *selection = timeline->selection;
    struct stacks stacks;
    stacks_find(&stacks, timeline->trace, selection, timeline->rows, timeline->log);
    if (stacks_are_earlier(timeline->trace, selection))
        fprintf(screen->out, "At %s:\n", format_moment(selection->to_ns).text);
    bool has_bounds = false;
    ARRAY_EACH(group, stacks.groups) {
        fputs(group > stacks.groups.items ? "\n" : "", screen->out);
        put_threads(timeline->trace, group, screen);
        has_bounds |= put_levels(timeline, group, screen);
    }
    if (stacks.groups.count && (stacks.empty_count || has_bounds))
        putc('\n', screen->out);
    if (stacks.empty_count || !stacks.groups.count)
        note_put(screen, "%s %s no %scall open.", format_count(stacks.empty_count, "thread").text,
                 stacks.empty_count == 1 ? "has" : "have",
                 selection->description ? "selected " : "recorded ");
    if (has_bounds)
        note_put(screen, "A time with > is a lower bound: the call's start, or the end of its "
                         "process, was not recorded.");
    stacks_free(&stacks);
}

const struct writer stacks_writer = {.of_timeline = write_stacks};
