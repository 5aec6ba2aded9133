#include "cli/record/skipped_records.h"

static const struct module_identity *module_of(const struct dump *dump,
                                               const struct function *function) {
    return function->module == NO_INDEX ? NULL : &dump->modules.items[function->module];
}

// The module's path takes most of a record, so neighbours in one module share one.
size_t skipped_records_append(const struct dump *dump, const uint32_t *functions, size_t count,
                              enum skip_reason reason, struct encoder *encoder, frame_sink *sink,
                              void *context) {
    uint64_t addresses[1024];
    size_t done = 0;
    while (done < count) {
        const struct function *first = &dump->functions.items[functions[done]];
        size_t run = 0;
        for (; run < COUNT_OF(addresses) && done + run < count &&
               dump->functions.items[functions[done + run]].module == first->module;
             run++)
            addresses[run] = dump->functions.items[functions[done + run]].address;
        if (!sink(context, encode_skipped(encoder, module_of(dump, first), reason, addresses, run)))
            break;
        done += run;
    }
    return done;
}
