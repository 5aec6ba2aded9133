#include "cli/args/values.h"

#include <math.h>
#include <strings.h>

#include "cli/args/log_time.h"
#include "libraw/config/quantities.h"

// Whoever types "--budget 80" does not mean bytes.
enum { LEAST_BARE_SIZE = 4096 };

#define BLANKS " \t\r\n"

static bool is_blank(const char *text) {
    return !*skip_blanks(text);
}

static char *trimmed(const char *text, size_t length) {
    AUTO_FREE char *part = checked(strndup(text, length));
    const char *start = skip_blanks(part), *end = start;
    while (!is_blank(end))
        end = skip_blanks(end) + 1;
    return checked(strndup(start, (size_t)(end - start)));
}

bool value_refuse(struct value value, const char *expected) {
    return fail(value.messages, "--%s takes %s, not '%s'", value.option->name, expected,
                value.text);
}

bool value_count(struct value value, size_t least, size_t *count) {
    char *end;
    long long number = strtoll(value.text, &end, 10);
    *count = (size_t)number;
    return (end != value.text && is_blank(end) && number >= (long long)least &&
            number <= UINT32_MAX) ||
           value_refuse(value,
                        least ? "a whole number above 0, such as 10" : "a whole number such as 10");
}

// Returns what follows the number and its sign, or NULL.
static const char *read_percent(const char *text, bool needs_sign, double *percent) {
    char *end;
    *percent = strtod(skip_blanks(text), &end);
    const char *sign = skip_blanks(end);
    bool is_valid = end != skip_blanks(text) && isfinite(*percent) && *percent >= 0 &&
                    (*sign == '%' || !needs_sign || *percent == 0);
    return is_valid ? skip_blanks(sign + (*sign == '%')) : NULL;
}

static bool parse_percent(const char *text, bool needs_sign, double *percent) {
    const char *rest = read_percent(text, needs_sign, percent);
    return rest && !*rest;
}

bool value_percent(struct value value, double *percent) {
    return (parse_percent(value.text, false, percent) && *percent <= 100) ||
           value_refuse(value, "a percentage from 0 to 100, such as 0.5");
}

// The sign is needed, since "0.05" could be meant as 5%.
bool value_overhead(struct value value, double *percent) {
    return (parse_percent(value.text, true, percent) && *percent > 0) ||
           value_refuse(value, "a percentage above 0 with its sign, such as 5%");
}

bool value_size(struct value value, uint64_t *bytes) {
    bool is_bare = !value.text[strspn(value.text, BLANKS "0123456789.")];
    uint64_t least = !strpbrk(value.text, "123456789") ? 0 : is_bare ? LEAST_BARE_SIZE : 1;
    return (parse_size(value.text, bytes) && *bytes >= least) ||
           value_refuse(value, "a size with its unit, such as 80M or 2G");
}

bool value_duration(struct value value, uint64_t *ns) {
    return parse_duration(value.text, ns) ||
           value_refuse(value, "a duration with its unit, such as 10us or 1.5ms");
}

// As far as that can be told without a dump.
static bool is_reversed(const struct period *period) {
    const struct moment *from = &period->from, *to = &period->to;
    if (to->kind == MOMENT_AFTER_START && (from->kind == to->kind || from->kind == MOMENT_OPEN))
        return from->ns >= to->ns;
    return to->kind == MOMENT_BEFORE_END && from->kind == to->kind && from->ns <= to->ns;
}

bool value_window(struct value value, struct filter_options *filter) {
    if (filter->has_window)
        return fail(value.messages, "--time may be given only once");
    const char *dots = strstr(value.text, "..");
    AUTO_FREE char *from = trimmed(value.text, dots ? (size_t)(dots - value.text) : 0);
    AUTO_FREE char *to = dots ? trimmed(dots + 2, strlen(dots + 2)) : NULL;
    struct period *period = &filter->period;
    filter->has_window = true;
    if (!dots || dots[2] == '.' || !parse_moment(from, &period->from) ||
        !parse_moment(to, &period->to))
        return value_refuse(value,
                            "two times, such as 10ms..1.5s, 2s.., -5s.. or 14:03:07..14:03:09");
    return !is_reversed(period) || value_refuse(value, "the earlier time first");
}

bool value_snapshot_rule(struct value value, struct snapshot_rule *rule) {
    const char *sign = strrchr(value.text, '>'); // a C++ name may have some of its own
    rule->pattern = trimmed(value.text, sign ? (size_t)(sign - value.text) : 0);
    return (sign && *rule->pattern && parse_duration(sign + 1, &rule->longer_than_ns)) ||
           value_refuse(value, "a pattern and a duration, in quotes, such as 'handle>50ms'");
}

// Takes what follows a gate's limit.
static bool parse_scope(const char *text, struct gate *gate) {
    const char *after_in = skip_word(text, "in");
    if (after_in && skip_blanks(after_in) != after_in && !is_blank(after_in))
        gate->pattern = trimmed(after_in, strlen(after_in));
    gate->is_overall = is_word(text, "overall");
    return !*text || gate->pattern || gate->is_overall;
}

bool value_gate(struct value value, struct gate *gate) {
    size_t length = strcspn(value.text, ">");
    AUTO_FREE char *name = trimmed(value.text, length);
    const char *scope =
        value.text[length] ? read_percent(value.text + length + 1, true, &gate->percent) : NULL;
    for (gate->figure = 0; scope && gate->figure < GATED_FIGURES; gate->figure++)
        if (strcasecmp(name, gated_figure_names[gate->figure]) == 0 && parse_scope(scope, gate))
            return true;
    return value_refuse(value, "calls, self or total and a limit, in quotes, such as 'calls>5%', "
                               "'self>20% in parse' or 'total>10% overall'");
}

char *choices_text(struct choice (*choice)(size_t index)) {
    char *text = copy_text(choice(0).name);
    for (size_t i = 1; choice(i).name; i++) {
        AUTO_FREE char *before = text;
        text = format_text("%s%s%s", before, choice(i + 1).name ? ", " : " or ", choice(i).name);
    }
    return text;
}

bool value_choice(struct value value, size_t *index) {
    AUTO_FREE char *word = trimmed(value.text, strlen(value.text));
    for (*index = 0; value.option->choice(*index).name; ++*index)
        if (strcasecmp(word, value.option->choice(*index).name) == 0)
            return true;
    AUTO_FREE char *choices = choices_text(value.option->choice);
    return value_refuse(value, choices);
}

static void add_column(struct ranking_options *ranking, size_t column) {
    for (size_t i = 0; i < ranking->column_count; i++)
        if (ranking->columns[i] == column)
            return;
    ranking->columns[ranking->column_count++] = (enum column)column;
}

bool value_columns(struct value value, struct ranking_options *ranking) {
    AUTO_FREE char *list = trimmed(value.text, strlen(value.text));
    ranking->adds_to_default |= *list == '+';
    char *rest;
    const char *word = strtok_r(list, ",+" BLANKS, &rest) ?: "";
    for (; word; word = strtok_r(NULL, ",+" BLANKS, &rest)) {
        size_t first = 0;
        bool is_all = strcasecmp(word, "all") == 0;
        if (!is_all && !value_choice((struct value){word, value.option, value.messages}, &first))
            return false;
        for (size_t column = first; column < (is_all ? COLUMNS : first + 1); column++)
            add_column(ranking, column);
    }
    return true;
}
