#include "cli/browse/model/scope.h"

#include "libfmt/query/caveats.h"

static uint32_t *find_recursion(const struct call_tree *tree) {
    const struct call_node *nodes = tree->nodes.items;
    uint32_t *recursed_from = allocate_zeroed(tree->nodes.count, sizeof *recursed_from);
    AUTO_FREE uint32_t *innermost = allocate_zeroed(tree->row_count, sizeof *innermost);
    size_t depth = 0;
    for (uint32_t last = 0, node; (node = call_tree_next(tree, last, true, &depth)); last = node) {
        for (; last != nodes[node].parent; last = nodes[last].parent)
            innermost[nodes[last].row] = recursed_from[last];
        recursed_from[node] = innermost[nodes[node].row];
        innermost[nodes[node].row] = node;
    }
    return recursed_from;
}

static bool select_events(struct scope *scope) {
    const struct scope_choice *choice = &scope->choice;
    struct report_options options = *scope->origin->options;
    options.filter.on_cpu = choice->on_cpu;
    if (choice->is_one_call) {
        options.filter.has_window = true;
        options.filter.period = (struct period){{.kind = MOMENT_AFTER_START, .ns = choice->from_ns},
                                                {.kind = MOMENT_AFTER_START, .ns = choice->to_ns}};
    }

    bool is_built = selection_build(&scope->filters, scope->origin->trace, &options,
                                    scope->origin->log->messages);
    scope->selection =
        selection_of_threads(&scope->filters, choice->threads.items, choice->threads.count);
    return is_built;
}

struct scope *scope_read(const struct origin *origin, const struct scope_choice *choice) {
    struct scope *scope = allocate_zeroed(1, sizeof *scope);
    *scope = (struct scope){.origin = origin, .choice = *choice};
    scope->choice.threads = (index_array){0};
    ARRAY_EACH(thread, choice->threads)
        ARRAY_PUSH(scope->choice.threads, *thread);
    struct profile_options options = {.rows = origin->rows, .is_detailed = choice->is_detailed};
    if (!select_events(scope) ||
        !profile_build(&scope->profile, origin->trace, &scope->selection, options, origin->log)) {
        scope_free(scope);
        return NULL;
    }
    ranking_of_profile(&scope->ranking, &scope->profile, choice->is_detailed);
    scope->recursed_from = find_recursion(&scope->profile.tree);
    caveats_collect(origin->trace, &scope->selection, origin->log);
    return scope;
}

void scope_free(struct scope *scope) {
    free(scope->recursed_from);
    ranking_free(&scope->ranking);
    profile_free(&scope->profile);
    selection_free(&scope->filters);
    free(scope->choice.threads.items);
    free(scope);
}

bool scope_is_of(const struct scope *scope, const struct scope_choice *choice) {
    const struct scope_choice *own = &scope->choice;
    if (own->threads.count != choice->threads.count)
        return false;
    for (size_t i = 0; i < own->threads.count; i++)
        if (own->threads.items[i] != choice->threads.items[i])
            return false;
    return own->on_cpu == choice->on_cpu && own->is_detailed == choice->is_detailed &&
           own->is_one_call == choice->is_one_call && own->from_ns == choice->from_ns &&
           own->to_ns == choice->to_ns;
}
