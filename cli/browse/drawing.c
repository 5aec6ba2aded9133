#include "cli/browse/drawing.h"

#include "cli/browse/model/notes.h"
#include "cli/browse/views/function_list.h"
#include "libfmt/text/name_fit.h"
#include "libfmt/text/text.h"
#include "libfmt/text/units.h"
#include "libfmt/writers/terminal/summary.h"

enum { LEAST_WIDTH = 30, LEAST_HEIGHT = 8, LINES_ABOVE = 2, LINES_BELOW = 2 };

#define LAST_HINTS "? keys  q quit"

static void put_summary(const struct profile *profile, struct canvas *canvas, struct area area) {
    AUTO_FREE char *text = NULL;
    size_t size;
    struct screen screen = {checked(open_memstream(&text, &size)), area.width};
    summary_put_profile(profile, &screen);
    fclose(screen.out);
    text[size - 1] = '\0';
    for (char *line_end; (line_end = strchr(text, '\n'));)
        *line_end = ' ';
    canvas_put(canvas, area, 0, 0, STYLE_PLAIN, text);
}

// " in parse > lex: 12 calls, 3.40ms", or "". A long path loses its start. The caller frees it.
static char *focus_text(const struct view *view, size_t width) {
    const struct focus *focus = view->focus;
    if (!view->kind->shows_focus || !focus->path.count)
        return copy_text("");
    AUTO_FREE char *totals = format_text(": %s, %s", format_count(focus->totals.calls, "call").text,
                                         format_duration(focus->totals.total_ns).text);
    size_t room = width - MINIMUM(width, text_width(totals) + text_width(" in … > "));
    size_t first = focus->path.count - 1;
    AUTO_FREE char *innermost = view_row_title(view, focus->path.items[first]);
    AUTO_FREE char *path = name_fit(innermost, room);
    for (; first; first--) {
        AUTO_FREE char *outer = view_row_title(view, focus->path.items[first - 1]);
        if (text_width(outer) + strlen(" > ") + text_width(path) > room)
            break;
        AUTO_FREE char *inner = path;
        path = format_text("%s > %s", outer, inner);
    }
    return format_text(" in %s%s%s", first ? "… > " : "", path, totals);
}

static void put_title(const struct view *view, struct canvas *canvas, struct area area) {
    size_t room = area.width - MINIMUM(area.width, text_width(view->kind->title));
    AUTO_FREE char *subject = view->subject ? view_row_title(view, view->subject) : copy_text("");
    AUTO_FREE char *focus = focus_text(view, room - MINIMUM(text_width(subject), room / 3));
    AUTO_FREE char *name = name_fit(subject, room - MINIMUM(room, text_width(focus)));
    AUTO_FREE char *title = format_text("%s%s%s", view->kind->title, name, focus);
    canvas_put(canvas, area, 0, 1, STYLE_TITLE, title);
}

// The first warning stays in sight, since it bears on every figure. Returns the lines it took.
static size_t put_warning(const struct scope *scope, struct canvas *canvas, struct area area) {
    AUTO_FREE char *warnings = notes_warnings(scope);
    size_t count = 0;
    for (char *end = warnings; (end = strchr(end, '\n')); count++)
        *end++ = '\0';
    if (!count)
        return 0;
    struct short_text more = count > 1 ? format_short(" (i: %zu more)", count - 1)
                             : text_width(warnings) > area.width ? format_short(" (i)")
                                                                 : (struct short_text){""};
    struct area start = area;
    start.width -= strlen(more.text);
    canvas_put(canvas, start, 0, 0, STYLE_WARNING, warnings);
    canvas_put(canvas, area, MINIMUM(text_width(warnings), start.width), 0, STYLE_WARNING,
               more.text);
    return 1;
}

// Where true lengths meet times less overhead, they would seem to disagree. Returns the lines it
// took.
static size_t put_time_note(const struct view *view, struct canvas *canvas, struct area area) {
    const struct scope *scope = view->focus->scope;
    const struct scope_choice *choice = &scope->choice;
    if (scope->selection.raw_times)
        return 0;
    AUTO_FREE char *note = NULL;
    if (choice->is_detailed && view->kind == &function_list_kind)
        note = copy_text("max, min and percentiles are true lengths, from entry to exit.");
    else if (choice->is_one_call && view->kind->shows_focus)
        note = format_text("The call ran for %s here; %s of recording overhead is subtracted.",
                           format_duration(choice->to_ns - choice->from_ns).text,
                           format_duration(scope->profile.subtracted_ns).text);
    if (note)
        canvas_put(canvas, area, 0, 0, STYLE_PLAIN, note);
    return note != NULL;
}

static void put_prompt(const byte_array *typed, struct canvas *canvas, struct area area) {
    AUTO_FREE char *text =
        format_text("%.*s", (int)typed->count, typed->count ? (const char *)typed->items : "");
    AUTO_FREE char *clean = text_clean(text), *prompt = NULL;
    size_t size;
    FILE *out = checked(open_memstream(&prompt, &size));
    fputs("/", out);
    size_t used = 1 + text_put_end(out, clean, area.width - 2);
    fclose(out);
    canvas_put(canvas, area, 0, 0, STYLE_PLAIN, prompt);
    canvas_put(canvas, area, used, 0, STYLE_CURSOR, " ");
}

// Whole hints go from the end, until the rest fit.
static void put_hints(const char *hints, const char *last, struct canvas *canvas,
                      struct area area) {
    AUTO_FREE char *shown = copy_text(hints);
    size_t last_x = area.width - strlen(last);
    while (*shown && text_width(shown) + 2 > last_x) {
        char *cut = shown;
        for (char *gap = shown; (gap = strstr(gap + 1, "  "));)
            cut = gap;
        *cut = '\0';
    }
    canvas_fill(canvas, area, 1, STYLE_HEADING);
    canvas_put(canvas, area, 0, 1, STYLE_HEADING, shown);
    canvas_put(canvas, area, last_x, 1, STYLE_HEADING, last);
}

void browser_draw(struct browser *browser, struct canvas *canvas) {
    struct view *view = ARRAY_LAST(browser->pages).view;
    struct area whole = {0, 0, canvas->width, canvas->height};
    if (whole.width < LEAST_WIDTH || whole.height < LEAST_HEIGHT) {
        canvas_put(canvas, whole, 0, 0, STYLE_PLAIN, "Too small; q quits");
        return;
    }
    put_summary(&view->focus->scope->profile, canvas, whole);
    put_title(view, canvas, whole);
    struct area body = area_below(whole, LINES_ABOVE);
    body.height -= LINES_BELOW;
    body.height -= put_warning(view->focus->scope, canvas, area_below(body, body.height - 1));
    body.height -= put_time_note(view, canvas, area_below(body, body.height - 1));
    const char *legend = view->kind->draw(view, canvas, body, &browser->search);

    struct area foot = area_below(whole, whole.height - LINES_BELOW);
    if (browser->is_typing) {
        put_prompt(&browser->typed, canvas, foot);
        put_hints("Enter search  Esc cancel", "", canvas, foot);
        return;
    }
    if (browser->message || legend)
        canvas_put(canvas, foot, 0, 0, browser->message ? STYLE_WARNING : STYLE_PLAIN,
                   browser->message ?: legend);
    put_hints(view->kind->hints, LAST_HINTS, canvas, foot);
}
