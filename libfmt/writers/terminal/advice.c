#include "libfmt/writers/terminal/advice.h"

#include "libfmt/text/text.h"
#include "libfmt/writers/terminal/summary.h"

#define EXCLUDE_FUNCTIONS "  -finstrument-functions-exclude-function-list="
#define EXCLUDE_LIBRARY \
    "  -finstrument-functions-exclude-file-list=/include/c++/,-gnu/c++/,/lib/gcc/"

enum { MIN_OVERHEAD_NS = 10000000, SMALL_CALL_NS = 200, MAX_OFFENDERS = 5 };

struct offenders {
    bool has_library; // the C++ library's templates
    size_t count;
    const char *names[MAX_OFFENDERS];
};

// The total includes waiting, which would hide the hooks of the threads that work.
static bool hooks_dominate(const struct ranking *ranking) {
    uint64_t cpu_ns = 0;
    bool knows_cpu = true;
    for (size_t i = 0; i < ranking->selection->thread_count; i++) {
        cpu_ns += selected_thread(ranking->trace, ranking->selection, i)->cpu_ns;
        knows_cpu &= selected_thread(ranking->trace, ranking->selection, i)->wall_ns > 0;
    }
    uint64_t hooks_ns = 2 * ranking->calls * ranking->trace->dump.clock.hook_cost >> COST_SHIFT;
    if (MINIMUM(hooks_ns, ranking->subtracted_ns) < MIN_OVERHEAD_NS)
        return false;
    return ranking->subtracted_ns > ranking->total_ns ||
           (knows_cpu && ranking->subtracted_ns > cpu_ns / 2 && hooks_ns > cpu_ns / 4);
}

static bool is_small(const struct ranked_line *line) {
    return line->values[COLUMN_SELF] < SMALL_CALL_NS * line->values[COLUMN_CALLS];
}

// gcc leaves out every function whose name contains a listed word, so all of those must be small.
static bool can_exclude(const struct ranking *ranking, const struct ranked_line *line) {
    const struct names *names = symbols_names(ranking->trace->symbols, line->function);
    if (ranking->trace->dump.functions.items[line->function].kind != FUNCTION_CODE ||
        names->is_template || strpbrk(names->brief, " ,'\"()<>{}*&|+[~!$;`\\"))
        return false;
    ARRAY_EACH(other, ranking->lines)
        if (!is_small(other) &&
            strstr(symbols_names(ranking->trace->symbols, other->function)->brief, names->brief))
            return false;
    return true;
}

static bool is_of_library(const char *name) {
    return starts_with(name, "std::") || starts_with(name, "__gnu_cxx::");
}

static int most_called_first(const void *first, const void *second) {
    const struct ranked_line *a = first, *b = second;
    return COMPARE(b->values[COLUMN_CALLS], a->values[COLUMN_CALLS])
               ?: strcmp(a->texts[COLUMN_NAME], b->texts[COLUMN_NAME]);
}

static struct offenders find_offenders(const struct ranking *ranking) {
    ARRAY(struct ranked_line) frequent = {0};
    uint64_t library_calls = 0;
    ARRAY_EACH(line, ranking->lines) {
        if (is_of_library(symbols_names(ranking->trace->symbols, line->function)->brief))
            library_calls += line->values[COLUMN_CALLS];
        else if (line->values[COLUMN_CALLS] > ranking->calls / 100)
            ARRAY_PUSH(frequent, *line);
    }
    ARRAY_SORT(frequent, most_called_first);
    struct offenders offenders = {.has_library = library_calls > ranking->calls / 10};
    ARRAY_EACH(line, frequent)
        if (offenders.count < MAX_OFFENDERS && can_exclude(ranking, line))
            offenders.names[offenders.count++] =
                symbols_names(ranking->trace->symbols, line->function)->brief;
    free(frequent.items);
    return offenders;
}

// The flag may be repeated, so a full line starts another.
static void put_function_flags(const struct offenders *offenders, const struct screen *screen) {
    size_t column = 0;
    for (size_t i = 0; i < offenders->count; i++) {
        AUTO_FREE char *name = text_clean(offenders->names[i]);
        if (column && column + 1 + text_width(name) > screen->width) {
            putc('\n', screen->out);
            column = 0;
        }
        column += (size_t)fprintf(screen->out, "%s%s", column ? "," : EXCLUDE_FUNCTIONS, name);
    }
    fputs(column ? "\n" : "", screen->out);
}

void advice_put(const struct ranking *ranking, const struct screen *screen) {
    if (!hooks_dominate(ranking))
        return;
    struct offenders offenders = find_offenders(ranking);
    note_put(screen,
             "Hooks dominate this run%s. For truer times, %sbuild with clang's "
             "-finstrument-functions-after-inlining%s",
             ranking->selection->thread_count > 1 ? ", and lengthen any wait for another thread"
                                                  : "",
             ranking->trace->dump.clock.tick_ns ? "" : "record with --clock sampled, or ",
             offenders.has_library || offenders.count ? ", or give gcc:" : ".");
    if (offenders.has_library)
        fputs(EXCLUDE_LIBRARY "\n", screen->out);
    put_function_flags(&offenders, screen);
}
