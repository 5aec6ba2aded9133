#include "cli/record/name_rules.h"

#include "libfmt/query/pattern.h"

bool name_rules_exist(const struct name_rules *rules) {
    const struct record_options *options = rules->options;
    return options->skip.count || options->keep.count || options->snapshot_rules.count;
}

// Functions that the linker merged are one, so any of their names will do.
static bool matches(struct name_rules *rules, const char *pattern, const struct names *names) {
    for (; names; names = names->next_merged) {
        if (pattern_match_names(pattern, names) != MATCH_NONE) {
            intern_text(&rules->matched, pattern);
            return true;
        }
    }
    return false;
}

struct name_verdict name_rules_judge(struct name_rules *rules, const struct names *names) {
    const struct record_options *options = rules->options;
    struct name_verdict verdict = {.stall_ns = NOT_WATCHED};
    ARRAY_EACH(rule, options->snapshot_rules)
        if (matches(rules, rule->pattern, names))
            verdict.stall_ns = MINIMUM(verdict.stall_ns, rule->longer_than_ns);
    verdict.is_kept = verdict.stall_ns != NOT_WATCHED;
    ARRAY_EACH(pattern, options->keep)
        verdict.is_kept |= matches(rules, *pattern, names);
    ARRAY_EACH(pattern, options->skip)
        verdict.is_skipped |= matches(rules, *pattern, names) && !verdict.is_kept;
    return verdict;
}

static void warn_if_unmatched(const struct name_rules *rules, const char *option,
                              const char *pattern, struct messages *messages) {
    if (intern_find(&rules->matched, pattern, strlen(pattern)) == NO_INDEX)
        warn_user(messages, "%s '%s' matches nothing that was recorded", option, pattern);
}

void name_rules_warn(const struct name_rules *rules, struct messages *messages) {
    ARRAY_EACH(pattern, rules->options->skip)
        warn_if_unmatched(rules, "--skip", *pattern, messages);
    ARRAY_EACH(pattern, rules->options->keep)
        warn_if_unmatched(rules, "--keep", *pattern, messages);
    ARRAY_EACH(rule, rules->options->snapshot_rules)
        warn_if_unmatched(rules, "--snapshot-if", rule->pattern, messages);
}

void name_rules_free(struct name_rules *rules) {
    intern_table_free(&rules->matched);
}
