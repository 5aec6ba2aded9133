#include "libfmt/query/omissions.h"

#include "libfmt/query/sampled.h"
#include "libfmt/text/name_fit.h"
#include "libfmt/text/text.h"
#include "libfmt/text/units.h"

enum { NAMES_WIDTH = 30 };

static int by_name(const void *first, const void *second, void *symbols) {
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    return strcmp(symbols_names(symbols, a)->signature, symbols_names(symbols, b)->signature)
               ?: COMPARE(a, b);
}

index_array omissions_skipped(const struct trace *trace) {
    index_array skipped = {0};
    struct index_map seen = {0};
    for (uint32_t i = 0; trace->dump.has_skipped && i < trace->dump.functions.count; i++)
        if (trace->dump.functions.items[i].skipped &&
            index_map_add(&seen, trace->identities[i], 0, i) == i)
            ARRAY_PUSH(skipped, i);
    index_map_free(&seen);
    if (skipped.count)
        qsort_r(skipped.items, skipped.count, sizeof *skipped.items, by_name, trace->symbols);
    return skipped;
}

// "a, b", or NULL if that would be too long.
static char *few_names(const struct trace *trace, const index_array *functions) {
    char *names = NULL;
    ARRAY_EACH(function, *functions) {
        AUTO_FREE char *before = names,
                       *name = text_clean(symbols_names(trace->symbols, *function)->brief);
        names = functions->count == 1
                    ? name_fit(name, NAMES_WIDTH)
                    : format_text("%s%s%s", before ?: "", before ? ", " : "", name);
        if (text_width(names) > NAMES_WIDTH) {
            free(names);
            return NULL;
        }
    }
    return names;
}

char *omissions_skipped_text(const struct trace *trace) {
    index_array skipped = omissions_skipped(trace);
    AUTO_FREE char *names = few_names(trace, &skipped);
    free(skipped.items);
    if (!skipped.count)
        return NULL;
    bool is_one = skipped.count == 1;
    return format_text(
        "%s %s skipped (%s %s time)%s", names ?: format_count(skipped.count, "function").text,
        is_one ? "was" : "were", dump_has_cpu(&trace->dump) ? "samples estimate" : "callers have",
        is_one ? "its" : "their", names ? "" : "; see `fprof info`");
}

char *omissions_dropped_text(const struct trace *trace) {
    if (!trace->dump.has_dropped)
        return NULL;
    return format_text("--keep-last dropped the first %s; calls open then have no count",
                       format_duration(trace->dump.dropped_ns).text);
}
