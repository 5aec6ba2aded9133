#include "libfmt/symbols/store_names.h"

static bool is_news(const struct dump *dump, uint32_t module, const struct function_name *name) {
    const struct function *stored =
        &dump->functions.items[index_map_get(&dump->functions_by_place, module, name->address)];
    // A name that the format would cut is left to be found in the file.
    return name->symbol && strlen(name->symbol) <= MAX_SYMBOL_BYTES &&
           (!stored->name || (name->file && !stored->file));
}

bool store_names(const struct dump *dump, struct symbols *symbols, frame_sink *sink, void *context,
                 struct naming_tally *tally) {
    struct encoder encoder = {0};
    ARRAY(struct function_name) news = {0};
    bool stored = true;
    for (uint32_t index = 0; stored && index < dump->modules.count; index++) {
        struct module_names module = symbols_of_module(symbols, index, true);
        tally->functions += module.count;
        tally->named += module.named;
        news.count = 0;
        for (size_t i = 0; i < module.count; i++) {
            tally->placed += module.names[i].symbol && module.names[i].file;
            if (is_news(dump, index, &module.names[i]))
                ARRAY_PUSH(news, module.names[i]);
        }
        for (size_t done = 0, count; stored && done < news.count; done += count) {
            count = news.count - done;
            stored = sink(context, encode_names(&encoder, &dump->modules.items[index],
                                                news.items + done, &count));
        }
    }
    free(news.items);
    encoder_release(&encoder);
    return stored;
}
