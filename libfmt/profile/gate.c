#include "libfmt/profile/gate.h"

#include "libfmt/query/caveats.h"

enum { MAX_NAMED_FAILURES = 10 };

static void check_gate(const struct change *change, const struct gate *gate, size_t *failures,
                       struct messages *messages) {
    if (change->is_present[BEFORE] && change->is_present[AFTER] &&
        change_percent(change, gate->figure) > gate->percent && ++*failures <= MAX_NAMED_FAILURES)
        warn_user(messages, "%s>%g%% fails: %s went from %s to %s",
                  gated_figure_names[gate->figure], gate->percent, change->label,
                  figure_text(change->values[BEFORE][gate->figure], gate->figure).text,
                  figure_text(change->values[AFTER][gate->figure], gate->figure).text);
}

bool gates_trip(const gate_array *gates, const struct comparison *comparison,
                struct messages *messages) {
    size_t failures = 0;
    ARRAY_EACH(gate, *gates) {
        check_gate(&comparison->run, gate, &failures, messages);
        ARRAY_EACH(change, comparison->changes)
            check_gate(change, gate, &failures, messages);
    }
    if (failures > MAX_NAMED_FAILURES)
        warn_user(messages, "%zu more figures fail", failures - MAX_NAMED_FAILURES);
    return failures > 0;
}

bool gates_can_judge(const struct profile *profile, const struct read_log *log) {
    if (caveats_is_whole(profile->trace, log) && profile->figures.count)
        return true;
    return fail(log->messages, "--fail-if cannot judge %s: %s",
                profile->trace->dump.sources.items[0].name,
                profile->figures.count ? "it is incomplete" : "the filters leave no calls");
}
