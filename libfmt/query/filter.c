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

static bool add_cpu_events(void *context, const struct batch *batch) {
    struct filter *filter = context;
    const struct selection *selection = filter->selection;
    if (!selection->is_estimated)
        return select_events(filter, batch);
    struct cpu_weaver_options options = {selection->is_estimated, selection->from_ns,
                                         selection->has_window ? selection->to_ns : UINT64_MAX,
                                         selection->raw_times};
    cpu_weaver_feed(&filter->weaver, &filter->trace->dump, options, batch);
    while ((batch = cpu_weaver_next(&filter->weaver)))
        if (!select_events(filter, batch))
            return false;
    return true;
}

bool filter_apply(struct filter *filter, const struct batch *batch) {
    if (filter->trace->has_parts)
        return parts_apply(&filter->parts, filter->trace, batch, add_cpu_events, filter);
    return add_cpu_events(filter, batch);
}

void filter_take_findings(struct filter *filter, struct findings *findings) {
    findings_merge(findings, &filter->weaver.history.findings);
    findings_free(&filter->weaver.history.findings);
}

void filter_free(struct filter *filter) {
    parts_free(&filter->parts);
    cpu_weaver_free(&filter->weaver);
    window_free(&filter->window);
    rules_free(&filter->rules);
}
