#include "libfmt/profile/gate.h"

#include "libfmt/query/caveats.h"
#include "libfmt/query/pattern.h"

enum { MAX_NAMED_FAILURES = 10 };

struct judge {
    const struct comparison *comparison;
    struct messages *messages;
    size_t failures;
};

// The caller frees it.
static char *gate_text(const struct gate *gate) {
    return format_text("%s>%g%%%s%s", gated_figure_names[gate->figure], gate->percent,
                       gate->is_overall ? " overall"
                       : gate->pattern  ? " in "
                                        : "",
                       gate->pattern ?: "");
}

// The caller frees it.
static char *change_text(const struct judge *judge, const struct change *change,
                         enum gated_figure figure) {
    bool has_spread = comparison_has_spread(judge->comparison);
    const char *doubt = change_doubt(change, figure);
    return format_text("%s went from %s to %s%s%s%s%s", change->label,
                       figure_text(change_value(change, BEFORE, figure), figure).text,
                       figure_text(change_value(change, AFTER, figure), figure).text,
                       has_spread ? ", with a spread of " : "",
                       has_spread ? change_spread_text(change, figure).text : "",
                       doubt ? "; that is " : "", doubt ?: "");
}

static void check_rows(struct judge *judge, const struct gate *gate, const change_list *rows) {
    AUTO_FREE char *rule = gate_text(gate);
    const struct change *doubtful = NULL; // the largest that is over the limit, but may be chance
    ARRAY_EACH(row, *rows) {
        if (change_percent(*row, gate->figure) <= gate->percent)
            continue;
        if (comparison_has_spread(judge->comparison) &&
            !change_stands_out(*row, gate->figure, rows->count)) {
            doubtful = doubtful ?: *row;
        } else if (++judge->failures <= MAX_NAMED_FAILURES) {
            AUTO_FREE char *text = change_text(judge, *row, gate->figure);
            warn_user(judge->messages, "%s fails: %s", rule, text);
        }
    }
    if (doubtful) {
        AUTO_FREE char *text = change_text(judge, doubtful, gate->figure);
        warn_user(judge->messages, "%s needs more runs to tell a change from chance: %s", rule,
                  text);
    }
}

// For each change, whether the pattern stands for it in any run. The caller frees it.
static bool *find_matches(const struct comparison *comparison, const char *pattern,
                          bool *is_any_skipped) {
    bool *matches = allocate_zeroed(comparison->changes.count, sizeof *matches);
    ARRAY_EACH(run, comparison->runs) {
        index_array found = pattern_find(run->trace, PATTERN_OF_NAMES, pattern);
        ARRAY_EACH(function, found) {
            uint32_t change = run->change_of[run->rows->row_of[*function]];
            if (change != NO_INDEX)
                matches[change] = true;
            *is_any_skipped |= trace_skips(run->trace, *function);
        }
        free(found.items);
    }
    return matches;
}

// Fails if there is nothing to judge, or a renamed function would leave its gate open for good.
static bool choose_matching_rows(const struct judge *judge, const struct gate *gate,
                                 change_list *rows) {
    const struct comparison *comparison = judge->comparison;
    bool is_any_skipped = false, has_match = false, has_pair = false;
    AUTO_FREE bool *matches = find_matches(comparison, gate->pattern, &is_any_skipped);
    ARRAY_EACH(change, comparison->changes) {
        if (!matches[change - comparison->changes.items])
            continue;
        has_match = true;
        has_pair |= change_has_both(change, gate->figure);
        if (comparison_judges(comparison, change, gate->figure))
            ARRAY_PUSH(*rows, change);
    }
    AUTO_FREE char *rule = gate_text(gate);
    if (has_pair && !rows->count)
        warn_user(judge->messages, "%s passes only because of --ignore-below", rule);
    if (has_pair)
        return true;
    if (is_any_skipped || has_match)
        return fail(judge->messages, "--fail-if cannot judge '%s': %s", rule,
                    is_any_skipped ? "that function was skipped; record with --keep for it"
                                   : "no such function has that figure on both sides");
    AUTO_FREE char *hint =
        pattern_hint(ARRAY_LAST(comparison->runs).trace, PATTERN_OF_NAMES, gate->pattern);
    return fail(judge->messages, "--fail-if cannot judge '%s': the pattern matches no calls%s",
                rule, hint);
}

static bool choose_rows(const struct judge *judge, const struct gate *gate, change_list *rows) {
    if (gate->pattern)
        return choose_matching_rows(judge, gate, rows);
    ARRAY_PUSH(*rows, &judge->comparison->whole);
    ARRAY_EACH(change, judge->comparison->changes)
        if (!gate->is_overall && comparison_judges(judge->comparison, change, gate->figure))
            ARRAY_PUSH(*rows, change);
    return true;
}

enum verdict gates_judge(const gate_array *gates, const struct comparison *comparison,
                         struct messages *messages) {
    struct judge judge = {comparison, messages, 0};
    bool is_known = true;
    ARRAY_EACH(gate, *gates) {
        change_list rows = {0};
        is_known &= choose_rows(&judge, gate, &rows);
        change_list_sort(&rows, gate->figure);
        check_rows(&judge, gate, &rows);
        free(rows.items);
    }
    if (judge.failures > MAX_NAMED_FAILURES)
        warn_user(messages, "%zu more figures fail", judge.failures - MAX_NAMED_FAILURES);
    return !is_known ? VERDICT_UNKNOWN : judge.failures ? VERDICT_FAILED : VERDICT_PASSED;
}

bool gates_can_judge(const struct profile *profile, const struct read_log *log) {
    if (caveats_is_whole(profile->trace, log) && profile->figures.count)
        return true;
    return fail(log->messages, "--fail-if cannot judge %s: %s",
                profile->trace->dump.sources.items[0].name,
                profile->figures.count ? "it is incomplete" : "the filters leave no calls");
}
