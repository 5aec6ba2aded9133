#include "libfmt/query/filter.h"

static bool select_events(void *context, const struct batch *batch) {
    struct filter *filter = context;
    const struct selection *selection = filter->selection;
    if (selection->has_window)
        batch = window_apply(&filter->window, selection, batch);
    if (selection->rules)
        batch = rules_apply(&filter->rules, selection, batch);
    return filter->sink(filter->context, batch);
}

bool filter_apply(struct filter *filter, const struct batch *batch) {
    if (filter->trace->has_parts)
        return parts_apply(&filter->parts, filter->trace, batch, select_events, filter);
    return select_events(filter, batch);
}

void filter_free(struct filter *filter) {
    parts_free(&filter->parts);
    window_free(&filter->window);
    rules_free(&filter->rules);
}
