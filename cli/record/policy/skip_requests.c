#include "cli/record/policy/skip_requests.h"

bool skip_requests_post(struct watched_process *process, const struct known_functions *known) {
    if (process->spool.version < 2)
        process->unposted_id = (uint32_t)process->function_of_id.count;
    bool has_posted = false;
    for (; !skip_requests_are_done(process); process->unposted_id++) {
        uint32_t id = process->unposted_id, function = process->function_of_id.items[id];
        if (function == NO_INDEX || !known->list.items[function].is_announced ||
            process->is_skip_posted.items[id])
            continue;
        if (!spool_post_skip(&process->spool, id))
            break;
        process->is_skip_posted.items[id] = true;
        has_posted = true;
    }
    return has_posted;
}
