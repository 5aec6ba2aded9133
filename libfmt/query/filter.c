#include "libfmt/query/filter.h"

const struct batch *filter_apply(struct filter *filter, const struct batch *batch) {
    const struct selection *selection = filter->selection;
    if (selection->has_window)
        batch = window_apply(&filter->window, selection, batch);
    if (selection->rules)
        batch = rules_apply(&filter->rules, selection, batch);
    return batch;
}

void filter_free(struct filter *filter) {
    window_free(&filter->window);
    rules_free(&filter->rules);
}
