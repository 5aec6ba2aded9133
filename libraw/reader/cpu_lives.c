#include "libraw/reader/cpu_lives.h"

// Events are timed by another clock, which agrees with the kernel's to well within this.
enum { CLOCK_SLACK_NS = 100000 };

struct joiner {
    struct dump *dump;
    uint32_t *next_with_id; // for each thread that has events; in order of their start
    struct index_map first_with_id, processes, claimed_processes;
};

static uint64_t id_of(uint32_t pid, uint32_t tid) {
    return (uint64_t)pid << 32 | tid;
}

static int latest_first(const void *a, const void *b, void *threads) {
    return COMPARE(((const struct thread *)threads)[*(const uint32_t *)b].start_ns,
                   ((const struct thread *)threads)[*(const uint32_t *)a].start_ns);
}

static void map_set(struct index_map *map, uint32_t small, uint64_t large, uint32_t value) {
    index_map_remove(map, small, large);
    if (value != NO_INDEX)
        index_map_add(map, small, large, value);
}

static void list_by_id(struct joiner *joiner) {
    const struct dump *dump = joiner->dump;
    AUTO_FREE uint32_t *order = allocate_zeroed(dump->threads.count, sizeof *order);
    for (uint32_t i = 0; i < dump->threads.count; i++)
        order[i] = i;
    qsort_r(order, dump->threads.count, sizeof *order, latest_first, dump->threads.items);
    for (size_t i = 0; i < dump->threads.count; i++) {
        const struct thread *thread = &dump->threads.items[order[i]];
        const struct process *process = &dump->processes.items[thread->process];
        uint64_t id = id_of(process->pid, thread->tid);
        joiner->next_with_id[order[i]] = index_map_get(&joiner->first_with_id, process->run, id);
        map_set(&joiner->first_with_id, process->run, id, order[i]);
    }
    for (uint32_t i = 0; i < dump->processes.count; i++)
        map_set(&joiner->processes, dump->processes.items[i].run, dump->processes.items[i].pid, i);
}

static void extend_to_share(struct thread *thread) {
    if (thread->cpu.from_ns >= thread->cpu.to_ns)
        return;
    thread->start_ns = MINIMUM(thread->start_ns, thread->cpu.from_ns + thread->clock_offset_ns);
    thread->alive_ns = MAXIMUM(thread->alive_ns, thread->cpu.to_ns + thread->clock_offset_ns);
}

// Returns the last of the threads that got a share of the life, or NULL.
static const struct thread *share_among_threads(struct joiner *joiner,
                                                const struct cpu_life *life) {
    uint64_t id = id_of(life->pid, life->tid);
    uint32_t index = index_map_get(&joiner->first_with_id, life->run, id);
    struct thread *last = NULL;
    for (; index != NO_INDEX; index = joiner->next_with_id[index]) {
        struct thread *thread = &joiner->dump->threads.items[index];
        uint64_t start_ns = thread->start_ns - thread->clock_offset_ns;
        if (start_ns > life->share.to_ns + CLOCK_SLACK_NS)
            break;
        if (thread->alive_ns - thread->clock_offset_ns + CLOCK_SLACK_NS < life->share.from_ns)
            continue;
        thread->cpu = life->share;
        if (last) {
            last->cpu.to_ns = thread->cpu.from_ns =
                MINIMUM(MAXIMUM(start_ns, last->cpu.from_ns), life->share.to_ns);
            extend_to_share(last);
        }
        last = thread;
    }
    if (last)
        extend_to_share(last);
    map_set(&joiner->first_with_id, life->run, id, index);
    return last;
}

// A second first thread with the same pid belongs to a later process that was given that pid.
static uint32_t process_of(struct joiner *joiner, const struct cpu_life *life) {
    struct dump *dump = joiner->dump;
    uint32_t index = index_map_get(&joiner->processes, life->run, life->pid);
    if (index != NO_INDEX &&
        (life->tid != life->pid || index_map_get(&joiner->claimed_processes, index, 0) == NO_INDEX))
        return index;
    ARRAY_PUSH(dump->processes, (struct process){.pid = life->pid,
                                                 .ending = ENDING_EXITED,
                                                 .is_untraced = true,
                                                 .name = life->process_name,
                                                 .command = "",
                                                 .source = life->source,
                                                 .run = life->run});
    return (uint32_t)dump->processes.count - 1;
}

static const struct thread *add_thread(struct joiner *joiner, const struct cpu_life *life) {
    struct thread thread = {.process = process_of(joiner, life),
                            .tid = life->tid,
                            .name = life->name,
                            .start_ns = UINT64_MAX,
                            .clock_offset_ns = life->clock_offset_ns,
                            .cpu_ns = life->running_ns,
                            .wall_ns = life->share.to_ns - life->share.from_ns,
                            .cpu = life->share};
    thread.cpu.unsampled_ns = life->running_ns - MINIMUM(life->running_ns, life->sampled_ns);
    extend_to_share(&thread);
    joiner->dump->id_bound |= life->pid | life->tid;
    ARRAY_PUSH(joiner->dump->threads, thread);
    return &ARRAY_LAST(joiner->dump->threads);
}

void cpu_lives_join(struct dump *dump, const struct cpu_life *lives, size_t count) {
    AUTO_FREE uint32_t *next_with_id = allocate_zeroed(dump->threads.count, sizeof *next_with_id);
    struct joiner joiner = {.dump = dump, .next_with_id = next_with_id};
    list_by_id(&joiner);
    for (const struct cpu_life *life = lives; life < lives + count; life++) {
        if (life->share.from_ns >= life->share.to_ns)
            continue;
        const struct thread *thread =
            share_among_threads(&joiner, life) ?: add_thread(&joiner, life);
        map_set(&joiner.processes, life->run, life->pid, thread->process);
        if (life->tid == life->pid)
            index_map_add(&joiner.claimed_processes, thread->process, 0, 0);
    }
    index_map_free(&joiner.first_with_id);
    index_map_free(&joiner.processes);
    index_map_free(&joiner.claimed_processes);
}
