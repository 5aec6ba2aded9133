#include "cli/record/policy/known_functions.h"

#include <inttypes.h>

#include "cli/record/skipped_records.h"
#include "libfmt/text/text.h"
#include "libraw/reader/events_head.h"

static uint32_t add_module(struct known_functions *known, const struct catalog_entry *entry) {
    if (!entry || entry->kind != CATALOG_MODULE)
        return NO_INDEX;
    struct unpacker bytes = unpacker_over(entry->packed, entry->size);
    return module_unpack(&bytes, &known->table, &known->table);
}

static uint32_t add_span(struct known_functions *known, const struct catalog_entry *entry) {
    struct unpacker bytes = unpacker_over(entry->packed, entry->size);
    unpack_string(&bytes, MAX_LABEL_BYTES);
    unpack_string(&bytes, MAX_LABEL_BYTES);
    return bytes.failed ? NO_INDEX : span_add(&known->table, entry->packed, entry->size);
}

uint32_t known_functions_add(struct known_functions *known, struct catalog_view catalog,
                             const struct catalog_entry *entry) {
    uint32_t function = NO_INDEX;
    if (entry->kind == CATALOG_FUNCTION)
        function = function_add(
            &known->table, add_module(known, catalog_at(catalog, entry->module)), entry->address);
    else if (entry->kind == CATALOG_SPAN)
        function = add_span(known, entry);
    known_functions_catch_up(known);
    return function;
}

// As reports will show it.
static struct names names_of(struct known_functions *known, const struct function *function,
                             struct intern_table *texts) {
    if (function->kind == FUNCTION_SPAN)
        return plain_names(function->name);
    const struct module_identity *module =
        function->module == NO_INDEX ? NULL : &known->table.modules.items[function->module];
    const struct symbol_table *table = module ? held_modules_add(known->held, module, NULL) : NULL;
    const char *symbol = table ? symbol_table_name_at(table, function->address) : NULL;
    if (symbol)
        return demangle_symbol(symbol, texts);
    AUTO_FREE char *name = format_text(
        "%s+0x%" PRIx64, module ? path_name(module->path) : "[unknown]", function->address);
    return plain_names(intern_text(texts, name));
}

static void judge(struct known_functions *known, uint32_t index) {
    struct known_function *function = &known->list.items[index];
    struct intern_table texts = {0};
    struct names names = names_of(known, &known->table.functions.items[index], &texts);
    struct name_verdict verdict = name_rules_judge(known->rules, &names);
    function->is_kept |= verdict.is_kept;
    function->stall_ns = verdict.stall_ns;
    if (verdict.stall_ns != NOT_WATCHED)
        function->name = intern_text(&known->texts, names.brief);
    if (verdict.is_skipped && !function->is_span)
        known_functions_skip(known, index, SKIP_PATTERN);
    intern_table_free(&texts);
}

void known_functions_catch_up(struct known_functions *known) {
    for (size_t index = known->list.count; index < known->table.functions.count; index++) {
        // A span has no hook to take out.
        bool is_span = known->table.functions.items[index].kind == FUNCTION_SPAN;
        ARRAY_PUSH(known->list, (struct known_function){is_span, is_span, .stall_ns = NOT_WATCHED});
        if (name_rules_exist(known->rules))
            judge(known, (uint32_t)index);
    }
}

void known_functions_skip(struct known_functions *known, uint32_t function,
                          enum skip_reason reason) {
    known->list.items[function].skipped = reason;
    ARRAY_PUSH(known->unannounced[reason], function);
    known->skipped_count++;
}

bool known_functions_announce(struct known_functions *known, struct encoder *encoder,
                              frame_sink *sink, void *context) {
    bool has_announced = false;
    for (enum skip_reason reason = 0; reason < SKIP_REASONS; reason++) {
        index_array *waiting = &known->unannounced[reason];
        size_t done = skipped_records_append(&known->table, waiting->items, waiting->count, reason,
                                             encoder, sink, context);
        if (!done)
            continue;
        for (size_t i = 0; i < done; i++)
            known->list.items[waiting->items[i]].is_announced = true;
        waiting->count -= done;
        memmove(waiting->items, waiting->items + done, waiting->count * sizeof *waiting->items);
        has_announced = true;
    }
    return has_announced;
}

void known_functions_free(struct known_functions *known) {
    dump_close(&known->table);
    free(known->list.items);
    for (int reason = 0; reason < SKIP_REASONS; reason++)
        free(known->unannounced[reason].items);
    intern_table_free(&known->texts);
}
