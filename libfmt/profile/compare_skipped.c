#include "libfmt/profile/compare_skipped.h"

#include "libfmt/profile/compare.h"
#include "libfmt/text/text.h"

static const char *name_of(const struct trace *trace, uint32_t function) {
    return symbols_names(trace->symbols, function)->signature;
}

static char *key_of(const struct trace *trace, uint32_t function) {
    return format_text("%s\n%s", name_of(trace, function),
                       path_name(symbols_place(trace->symbols, function).file ?: ""));
}

void skipped_set_add(struct skipped_set *set, const struct trace *trace) {
    for (uint32_t i = PSEUDO_FUNCTIONS; i < trace->dump.functions.count; i++) {
        if (!trace_skips(trace, i))
            continue;
        AUTO_FREE char *key = key_of(trace, i);
        if (intern_text_index(&set->keys, key) == set->functions.count)
            ARRAY_PUSH(set->functions, (struct skipped_function){trace, i});
    }
}

void skipped_set_free(struct skipped_set *set) {
    intern_table_free(&set->keys);
    free(set->functions.items);
}

static void hide_by_name(uint8_t *rules, const struct trace *trace,
                         const struct intern_table *names) {
    for (uint32_t i = PSEUDO_FUNCTIONS; i < trace->dump.functions.count; i++)
        if (trace->dump.functions.items[i].kind != FUNCTION_SPAN &&
            intern_find(names, name_of(trace, i), strlen(name_of(trace, i))) != NO_INDEX)
            rules[i] |= RULE_SKIP;
}

uint8_t *skipped_set_rules(const struct skipped_set *set, const struct trace *trace,
                           const struct selection *selection) {
    if (!set->functions.count && !selection->rules)
        return NULL;
    size_t count = trace->dump.functions.count;
    uint8_t *rules = allocate_zeroed(count, sizeof *rules);
    if (selection->rules)
        memcpy(rules, selection->rules, count * sizeof *rules);
    AUTO_FREE bool *is_found = allocate_zeroed(set->functions.count, sizeof *is_found);
    for (uint32_t i = PSEUDO_FUNCTIONS; set->functions.count && i < count; i++) {
        AUTO_FREE char *key = key_of(trace, i);
        uint32_t index = intern_find(&set->keys, key, strlen(key));
        if (index != NO_INDEX && trace->dump.functions.items[i].kind != FUNCTION_SPAN) {
            rules[i] |= RULE_SKIP;
            is_found[index] = true;
        }
    }
    // In another build, a function may have moved to another file.
    struct intern_table moved = {0};
    ARRAY_EACH(skipped, set->functions)
        if (!is_found[skipped - set->functions.items] &&
            !trace_has_module_of(trace, skipped->trace, skipped->function))
            intern_text(&moved, name_of(skipped->trace, skipped->function));
    if (moved.entries.count)
        hide_by_name(rules, trace, &moved);
    intern_table_free(&moved);
    return rules;
}
