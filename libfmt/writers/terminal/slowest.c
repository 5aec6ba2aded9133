#include "libfmt/writers/terminal/slowest.h"

#include <inttypes.h>

#include "libfmt/text/name_fit.h"
#include "libfmt/text/text.h"
#include "libfmt/writers/terminal/summary.h"

enum {
    MAX_BARS = 12,
    BAR_WIDTH = 40,
    LEAST_NAME = 20,
    CHAIN_INDENT = 4,
    OUTER_LINKS = 3,
    INNER_LINKS = 5,
};

static void put_heading(const struct slowest_report *report, const struct screen *screen) {
    const char *filters = report->selection->description;
    AUTO_FREE char *pattern = text_clean(report->pattern);
    note_put(screen, "%s of %s%s%s", format_count(report->slowest->count, "call").text, pattern,
             filters ? ", with " : "", filters ?: "");
}

// Bins start at round numbers, which need no decimals.
static struct short_text round_duration(uint64_t ns) {
    static const char *const units[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    for (; ns >= 1000 && unit + 1 < COUNT_OF(units); unit++)
        ns /= 1000;
    return format_short("%" PRIu64 "%s", ns, units[unit]);
}

struct bar {
    uint64_t from_ns, to_ns, count;
};

// If the lengths differ widely, a bar is a whole decade.
static size_t make_bars(const struct slowest *slowest, uint64_t resolved_ns, struct bar *bars) {
    size_t first = 0, last = LENGTH_BINS - 1, count = 0;
    while (!slowest->bins[first])
        first++;
    while (!slowest->bins[last])
        last--;
    size_t step = last - first < MAX_BARS ? 1 : BINS_PER_DECADE;
    for (size_t bin = 0, end; bin <= last; bin = end) {
        // The first bar takes all that the clock cannot tell apart.
        for (end = bin + 1; (end - 1) % step || length_bin_start_ns(end) < resolved_ns;)
            end++;
        bars[count] = (struct bar){length_bin_start_ns(bin), length_bin_start_ns(end), 0};
        for (size_t i = bin; i < end; i++)
            bars[count].count += slowest->bins[i];
        count += end > first;
    }
    return count;
}

static void put_histogram(const struct slowest *slowest, uint64_t resolved_ns,
                          const struct screen *screen) {
    struct bar bars[LENGTH_BINS];
    size_t count = make_bars(slowest, resolved_ns, bars);
    uint64_t most = 1;
    for (size_t i = 0; i < count; i++)
        most = MAXIMUM(most, bars[i].count);
    int digits = (int)strlen(format_short("%" PRIu64, most).text);
    for (const struct bar *bar = bars; bar < bars + count; bar++) {
        size_t used =
            (size_t)fprintf(screen->out, "%7s..%-5s %*" PRIu64, round_duration(bar->from_ns).text,
                            round_duration(bar->to_ns).text, digits, bar->count);
        size_t room = MINIMUM(screen->width - MINIMUM(screen->width, used + 1), (size_t)BAR_WIDTH);
        // Rounded up, so that one rare call has a bar too.
        size_t width = (size_t)(((unsigned __int128)bar->count * room + most - 1) / most);
        for (size_t i = 0; i < width; i++)
            fputs(i ? "█" : " █", screen->out);
        putc('\n', screen->out);
    }
}

struct marks {
    bool is_partial, is_estimated;
};

// A list of short texts, which goes on in a new line where the next would not fit.
struct flow {
    const struct screen *screen;
    size_t used;
};

static void flow_put(struct flow *flow, const char *text) {
    if (flow->used && flow->used + 1 + text_width(text) > flow->screen->width) {
        putc('\n', flow->screen->out);
        flow->used = 0;
    }
    int gap = flow->used ? 1 : CHAIN_INDENT;
    fprintf(flow->screen->out, "%*s%s", gap, "", text);
    flow->used += (size_t)gap + text_width(text);
}

static void put_link(struct flow *flow, const struct rows *rows, const struct chain_link *link) {
    bool is_estimate = link->estimates & ESTIMATED_TOTAL;
    AUTO_FREE char *figures = format_text(
        "%s%s %s", link->calls > 1 ? format_short(" (%" PRIu64 " calls)", link->calls).text : "",
        link->depth > 1 ? format_short(" (%u deep)", link->depth).text : "",
        format_estimate(link->total_ns, is_estimate).text);
    size_t width = flow->screen->width, taken = CHAIN_INDENT + strlen("> ") + strlen(figures);
    size_t room = MAXIMUM(width - MINIMUM(width, taken), (size_t)LEAST_NAME / 2);
    AUTO_FREE char *name = name_fit(rows->list.items[link->row].label, room);
    AUTO_FREE char *text = format_text("> %s%s", name, figures);
    flow_put(flow, text);
}

bool slowest_is_resolved(const struct slowest_report *report, const struct slow_call *call) {
    return call_true_ns(&call->length) >=
           (uint64_t)MIN_RESOLVED_TICKS * report->trace->dump.clock.tick_ns;
}

struct short_text slowest_length_text(const struct slowest_report *report,
                                      const struct slow_call *call) {
    return format_short("%s%s", call->is_unfinished || call->is_clipped ? ">" : "",
                        slowest_is_resolved(report, call)
                            ? format_duration(call_true_ns(&call->length)).text
                            : "?");
}

bool slowest_put_chain(const struct slowest_report *report, const struct slow_call *call,
                       const struct screen *screen) {
    if (!slowest_is_resolved(report, call))
        return false;
    bool has_estimates = false;
    struct flow flow = {screen};
    uint64_t true_ns = call_true_ns(&call->length), work_ns = call->length.work_ns;
    if (work_ns < true_ns - true_ns / 100)
        flow_put(&flow,
                 format_short("(%s %s)", format_duration(true_ns - work_ns).text,
                              report->selection->has_drops ? "dropped or suspended" : "suspended")
                     .text);
    size_t count = call->chain.count;
    size_t left_out = count > OUTER_LINKS + INNER_LINKS + 1 ? count - OUTER_LINKS - INNER_LINKS : 0;
    for (size_t i = 0; i < count; i++) {
        if (left_out && i == OUTER_LINKS) {
            flow_put(&flow, format_short("> … %zu more", left_out).text);
            i += left_out;
        }
        put_link(&flow, report->rows, &call->chain.items[i]);
        has_estimates |= call->chain.items[i].estimates & ESTIMATED_TOTAL;
    }
    if (flow.used)
        putc('\n', screen->out);
    return has_estimates;
}

// A window ends before what begins at its last moment, so it must not be empty.
static struct short_text interval_text(const struct call_length *call) {
    return format_short("%s..%s", format_moment(call->from_ns).text,
                        format_moment(MAXIMUM(call->to_ns, call->from_ns + 1)).text);
}

static struct marks put_calls(const struct slowest_report *report, const struct screen *screen) {
    struct marks marks = {0};
    int when_width = 0;
    ARRAY_EACH(call, report->slowest->calls)
        when_width = MAXIMUM(when_width, (int)strlen(interval_text(&call->length).text));
    fprintf(screen->out, "%s%7s %*s %7s name%s\n", screen->has_color ? "\033[1m" : "", "length",
            when_width, "when", "thread", screen->has_color ? "\033[0m" : "");
    ARRAY_EACH(call, report->slowest->calls) {
        struct short_text length = slowest_length_text(report, call);
        size_t used = (size_t)fprintf(screen->out, "%7s %*s %7u ", length.text, when_width,
                                      interval_text(&call->length).text,
                                      report->trace->dump.threads.items[call->length.thread].tid);
        AUTO_FREE char *name =
            name_fit(report->rows->list.items[call->length.row].label,
                     MAXIMUM(screen->width - MINIMUM(screen->width, used), (size_t)LEAST_NAME));
        fprintf(screen->out, "%s\n", name);
        marks.is_estimated |= slowest_put_chain(report, call, screen);
        marks.is_partial |= call->is_unfinished || call->is_clipped;
    }
    return marks;
}

void slowest_put(const struct slowest_report *report, const struct screen *screen) {
    const struct slowest *slowest = report->slowest;
    uint32_t tick_ns = report->trace->dump.clock.tick_ns;
    uint64_t resolved_ns = (uint64_t)MIN_RESOLVED_TICKS * tick_ns;
    put_heading(report, screen);
    struct marks marks = {0};
    if (slowest->count) {
        put_histogram(slowest, resolved_ns, screen);
        putc('\n', screen->out);
        marks = put_calls(report, screen);
        if (slowest->calls.count < slowest->count)
            note_put(screen, "… %" PRIu64 " more; -n shows up to %d",
                     slowest->count - slowest->calls.count, MAX_SLOWEST_CALLS);
        note_put(screen,
                 "Lengths are true ones. --time WHEN --thread ID opens a call in any report.");
    }
    if (marks.is_partial)
        note_put(screen, "A length with > is a lower bound: the call had not ended%s.",
                 report->selection->has_window ? ", or --time cuts it" : "");
    if (marks.is_estimated)
        note_put(screen, "~ is estimated from samples.");
    if (tick_ns && slowest->count)
        note_put(screen, "The clock ticks every %s; ? is too short for it to tell.",
                 format_duration(tick_ns).text);
    if (slowest->startless_ns)
        note_put(screen, "Calls whose start was not recorded are left out; they add up to %s.",
                 format_duration(slowest->startless_ns).text);
}
