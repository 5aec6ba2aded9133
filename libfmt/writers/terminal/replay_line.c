#include "libfmt/writers/terminal/replay_line.h"

#include "libfmt/text/name_fit.h"
#include "libfmt/text/text.h"
#include "libfmt/text/units.h"

enum { LEAST_NAME = 30, WIDE_INDENT = 40, MAX_INDENT = 120 };

void replay_put_heading(const struct replay *replay) {
    fprintf(replay->options->screen.out, "%12s %7s %8s call\n", "time", "thread", "duration");
}

size_t replay_put_function(const struct replay *replay, uint32_t function, size_t room) {
    const struct rows *rows = replay->timeline->rows;
    AUTO_FREE char *name = name_fit(rows->list.items[rows->row_of[function]].label, room);
    fputs(name, replay->options->screen.out);
    return text_width(name);
}

static void put_call(const struct replay *replay, const struct story_line *line, size_t room) {
    FILE *out = replay->options->screen.out;
    const char *prefix = line->kind == LINE_CLOSE ? "} " : "";
    const char *ending = line->is_suspended ? " (suspended)" : "";
    struct short_text suffix = format_short("%s%s%s", line->is_resumed ? " (resumed)" : "",
                                            line->is_abandoned ? " (unfinished)" : ending,
                                            line->kind == LINE_OPEN ? " {" : "");
    fputs(prefix, out);
    room -= MINIMUM(room, strlen(prefix) + strlen(suffix.text));
    room -= MINIMUM(room, replay_put_function(replay, line->function, room));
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

void replay_put_line(const struct replay *replay, uint32_t tid, const struct story_line *line) {
    FILE *out = replay->options->screen.out;
    size_t width = replay->options->screen.width;
    size_t limit = MINIMUM(MAX_INDENT, width - MINIMUM(width, REPLAY_FIGURES_WIDTH + LEAST_NAME));
    size_t used = (size_t)fprintf(out, "%12s %7u %8s ", format_moment(line->time_ns).text, tid,
                                  duration_text(&replay->timeline->trace->dump, line).text);
    used += put_indent(out, line->depth, limit < WIDE_INDENT ? 1 : 2, limit);
    size_t room = width - MINIMUM(width, used);
    if (line->kind == LINE_MARK || line->kind == LINE_STALL)
        text_put_start(out, line->detail ?: "[fprof]", room);
    else
        put_call(replay, line, room);
    putc('\n', out);
}
