#include "cli/record/naming.h"

#include "cli/record/skipped_records.h"

static bool append_skips(const struct naming *naming, const struct dump *dump,
                         struct symbols *symbols) {
    index_array skipped = {0};
    for (uint32_t i = PSEUDO_FUNCTIONS; i < dump->functions.count; i++) {
        const struct function *function = &dump->functions.items[i];
        if (name_rules_judge(naming->rules, symbols_names(symbols, i)).is_skipped &&
            function->kind == FUNCTION_CODE && !function->skipped)
            ARRAY_PUSH(skipped, i);
    }
    struct encoder encoder = {0};
    bool is_whole =
        skipped_records_append(dump, skipped.items, skipped.count, SKIP_PATTERN, &encoder,
                               naming->sink, naming->context) == skipped.count;
    encoder_release(&encoder);
    free(skipped.items);
    return is_whole;
}

bool naming_append(const struct naming *naming, const struct dump *dump,
                   struct messages *messages) {
    struct symbols *symbols = symbols_new(
        dump, &(struct symbol_options){.paths.is_offline = true, .held = naming->held}, messages);
    bool is_whole = naming->rules && naming->rules->options->skips_names;
    is_whole = is_whole ||
               store_names(dump, symbols, naming->sink, naming->context, &(struct naming_tally){0});
    if (naming->rules && name_rules_exist(naming->rules))
        is_whole &= append_skips(naming, dump, symbols);
    symbols_free(symbols);
    return is_whole;
}
