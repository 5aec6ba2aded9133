#include "cli/browse/views/slow_call_list.h"

#include "cli/browse/views/sheet.h"
#include "libfmt/query/sampled.h"
#include "libfmt/writers/terminal/slowest.h"

enum { LISTED_CALLS = 100, CHAIN_LINES = 4 };
enum { FIGURE_LENGTH, FIGURE_START, FIGURE_THREAD, FIGURES };

struct slow_call_list {
    struct view view;
    struct slowest slowest;
    struct slowest_report report;
    struct sheet sheet;
};

static uint32_t tid_of(const struct slow_call_list *list, const struct slow_call *call) {
    return list->report.trace->dump.threads.items[call->length.thread].tid;
}

static const char *end_of_chain(const struct slow_call_list *list, const struct slow_call *call) {
    if (!call->chain.count || !slowest_is_resolved(&list->report, call))
        return "";
    return list->report.rows->list.items[ARRAY_LAST(call->chain).row].label;
}

static void describe(const void *context, uint32_t item, struct grid_line *line) {
    const struct slow_call_list *list = context;
    const struct slow_call *call = &list->slowest.calls.items[item];
    line->figures[FIGURE_LENGTH] = slowest_length_text(&list->report, call);
    line->figures[FIGURE_START] = format_moment(call->length.from_ns);
    line->figures[FIGURE_THREAD] = format_short("%u", tid_of(list, call));
    line->name = copy_text(end_of_chain(list, call));
}

static int compare(const void *context, size_t column, uint32_t first, uint32_t second) {
    const struct slow_call_list *list = context;
    const struct slow_call *calls = list->slowest.calls.items, *a = calls + first,
                           *b = calls + second;
    if (column == FIGURE_LENGTH)
        return call_length_compare(&a->length, &b->length);
    if (column == FIGURE_START)
        return COMPARE(a->length.from_ns, b->length.from_ns);
    return column == FIGURE_THREAD ? COMPARE(tid_of(list, a), tid_of(list, b))
                                   : strcmp(end_of_chain(list, a), end_of_chain(list, b));
}

static bool matches(const void *context, uint32_t item, const struct search *search) {
    ARRAY_EACH(link, ((const struct slow_call_list *)context)->slowest.calls.items[item].chain)
        if (search_matches_row(search, link->row))
            return true;
    return false;
}

static void free_list(struct view *view) {
    struct slow_call_list *list = (struct slow_call_list *)view;
    sheet_free(&list->sheet);
    slowest_free(&list->slowest);
    free(list);
}

struct view *slow_call_list_open(const struct focus *focus, uint32_t row,
                                 struct messages *refusal) {
    static const struct sheet_items items = {describe, compare, matches};
    static const struct grid_column columns[] = {
        {"length"}, {"start", 1, true}, {"thread", 2, true}, {"heaviest callees lead to", 0, true}};
    const struct scope *scope = focus->scope;
    const struct origin *origin = scope->origin;
    const struct row *wanted = &origin->rows->list.items[row];
    if (wanted->is_untraced || (row < PSEUDO_FUNCTIONS && !is_wait(row))) {
        fail(refusal, "No single calls were recorded of %s", wanted->label);
        return NULL;
    }
    struct slow_call_list *list = allocate_zeroed(1, sizeof *list);
    list->view = (struct view){&slow_call_list_kind, focus, row};
    list->report = (struct slowest_report){origin->trace, &scope->selection, origin->rows,
                                           wanted->label, &list->slowest};
    struct slowest_options options = {origin->rows, &wanted->function, 1, .takes_rows = true,
                                      .limit = LISTED_CALLS};
    if (!slowest_find(&list->slowest, origin->trace, &scope->selection, options, origin->log)) {
        free_list(&list->view);
        return NULL;
    }
    sheet_init(&list->sheet, &items, list, list->slowest.calls.count,
               (struct grid){columns, FIGURES, FIGURE_LENGTH});
    return &list->view;
}

static const struct slow_call *selected(const struct slow_call_list *list) {
    uint32_t item = sheet_selected(&list->sheet);
    return item == NO_INDEX ? NULL : &list->slowest.calls.items[item];
}

const struct call_length *slow_call_list_selected(const struct view *view) {
    const struct slow_call *call = selected((const struct slow_call_list *)view);
    return call ? &call->length : NULL;
}

static void put_count(const struct slow_call_list *list, struct canvas *canvas, struct area area) {
    const struct slowest *slowest = &list->slowest;
    AUTO_FREE char *text = format_text(
        "%s%s%s%s",
        slowest->calls.count < slowest->count
            ? format_short("The %zu longest of ", slowest->calls.count).text
            : "",
        format_count(slowest->count, "call").text,
        list->view.focus->path.count ? ", in the focus or not" : "",
        slowest->startless_ns ? format_short("; %s more had no recorded start",
                                             format_duration(slowest->startless_ns).text)
                                    .text
                              : "");
    canvas_put(canvas, area, 0, 0, STYLE_PLAIN, text);
}

// Returns whether a figure has a ~.
static bool put_chain(const struct slow_call_list *list, const struct slow_call *call,
                      struct canvas *canvas, struct area area) {
    AUTO_FREE char *text = NULL;
    size_t size;
    struct screen screen = {checked(open_memstream(&text, &size)), area.width};
    bool has_estimates = slowest_put_chain(&list->report, call, &screen);
    fclose(screen.out);
    canvas_fill(canvas, area, 0, STYLE_HEADING);
    canvas_put(canvas, area, 0, 0, STYLE_HEADING, "What took most of this call");
    if (!*text && slowest_is_resolved(&list->report, call))
        canvas_put(canvas, area, 0, 1, STYLE_PLAIN, "    No callee stands out.");
    char *rest = text;
    for (size_t y = 1; rest && *rest && y < area.height; y++) {
        const char *line = strsep(&rest, "\n");
        AUTO_FREE char *shown =
            format_text("%s%s", line, y + 1 == area.height && rest && *rest ? " …" : "");
        canvas_put(canvas, area, 0, y, STYLE_PLAIN, shown);
    }
    return has_estimates;
}

static const char *draw(struct view *view, struct canvas *canvas, struct area area,
                        const struct search *search) {
    struct slow_call_list *list = (struct slow_call_list *)view;
    put_count(list, canvas, area);
    area = area_below(area, 1);
    struct area upper = area;
    upper.height -= MINIMUM(area.height / 3, 1U + CHAIN_LINES);
    sheet_draw(&list->sheet, canvas, upper, search, true);
    const struct slow_call *call = selected(list);
    if (!call)
        return NULL;
    bool has_estimates = put_chain(list, call, canvas, area_below(area, upper.height));
    if (call->is_unfinished || call->is_clipped)
        return "A length with > is a lower bound: the call had not ended, or --time cuts it.";
    if (!slowest_is_resolved(&list->report, call))
        return "? is too short for the sampled clock to tell.";
    return has_estimates ? "~ is estimated from samples."
                         : "Lengths are true ones, from entry to exit.";
}

static void act(struct view *view, enum action action) {
    sheet_act(&((struct slow_call_list *)view)->sheet, action);
}

static bool find(struct view *view, const struct search *search, bool goes_back) {
    return sheet_find(&((struct slow_call_list *)view)->sheet, search, goes_back);
}

const struct view_kind slow_call_list_kind = {
    .title = "Slowest calls of ",
    .hints = "Enter what happened there  Esc back  <> sort  / search",
    .draw = draw,
    .act = act,
    .find = find,
    .free = free_list,
};
