#include "libfmt/query/filter.h"

// So few that the output of each stage is still in the nearest cache when the next one reads it.
enum { SLICE_EVENTS = 1024 };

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

static bool run_stages(struct filter *filter, const struct batch *batch) {
    if (filter->trace->has_parts)
        return parts_apply(&filter->parts, filter->trace, batch, add_cpu_events, filter);
    return add_cpu_events(filter, batch);
}

bool filter_apply(struct filter *filter, const struct batch *batch) {
    const struct selection *selection = filter->selection;
    bool is_copied = filter->trace->has_parts || selection->has_window || selection->rules;
    if (!is_copied || batch->count <= SLICE_EVENTS || batch->is_lead_in || batch->is_lead_out)
        return run_stages(filter, batch);
    for (size_t first = 0; first < batch->count; first += SLICE_EVENTS) {
        struct batch slice = *batch;
        slice.count = MINIMUM(batch->count - first, (size_t)SLICE_EVENTS);
        slice.is_first &= first == 0;
        slice.is_last &= first + slice.count == batch->count;
        slice.events += first;
        slice.time_ns += first;
        slice.work_ns += first;
        slice.extra += first;
        if (!run_stages(filter, &slice))
            return false;
    }
    return true;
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
