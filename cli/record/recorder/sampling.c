#include "cli/record/recorder/sampling.h"

static struct recording_state state_of(void *context, uint32_t pid) {
    const struct sampling *sampling = context;
    struct control_order order = control_last_order(sampling->control->page);
    const struct watched_process *process = processes_find(sampling->processes, pid);
    if (!process || process->spool.version < 2)
        return (struct recording_state){order.count ? order.starts : !sampling->began_paused,
                                        order.count};
    return (struct recording_state){process_is_recording(process, order),
                                    process->spool.header->switches};
}

static bool append(void *context, struct piece frame) {
    const struct sampling *sampling = context;
    return run_dump_append_events(sampling->dump, frame);
}

uint64_t sampling_take_turn(struct sampling *sampling, uint64_t now_ns, bool flush) {
    if (!sampling->sampler)
        return UINT64_MAX;
    struct control_page *page = sampling->control->page;
    uint32_t orders = control_last_order(page).count, flushes_asked = page->flushes_asked;
    flush |= flushes_asked != page->flushes_done;
    if (flush || now_ns >= sampling->due_ns || orders != sampling->orders) {
        sampler_drain(sampling->sampler, &(struct sampler_hooks){append, state_of, sampling},
                      flush);
        page->flushes_done = flushes_asked;
        sampling->orders = orders;
        sampling->due_ns = now_ns + SAMPLER_DRAIN_NS;
    }
    return sampling->due_ns;
}
