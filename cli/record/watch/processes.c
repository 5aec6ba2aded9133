#include "cli/record/watch/processes.h"

enum {
    USUAL_CHECK_NS = 1000000000,
    CHECK_NS_PER_PROCESS = 5000000, // so that idle processes cost 200 checks a second at most
};

struct listing {
    struct processes *processes;
    uint64_t now_ns;
};

static void set_index(struct index_map *map, uint64_t key, uint32_t index) {
    index_map_remove(map, 0, key);
    if (index != NO_INDEX)
        index_map_add(map, 0, key, index);
}

static void add(const struct listing *listing, const struct spool *spool, const char *name,
                uint64_t name_hash) {
    struct processes *processes = listing->processes;
    struct watched_process *process = allocate_zeroed(1, sizeof *process);
    const struct process_facts *facts = &spool->header->process;
    *process = (struct watched_process){.spool = *spool,
                                        .name = copy_text(name),
                                        .name_hash = name_hash,
                                        .key = facts->key,
                                        .pid = facts->pid,
                                        .listing = processes->listing,
                                        .found_ns = listing->now_ns,
                                        .next_check_ns = listing->now_ns + LEAST_CHECK_NS,
                                        .unread_id = FIRST_CATALOG_ID};
    process->next_caller = processes->by_caller_bit[process->key % CALLER_BITS];
    processes->by_caller_bit[process->key % CALLER_BITS] = process;
    set_index(&processes->by_name, name_hash, (uint32_t)processes->all.count);
    set_index(&processes->by_pid, process->pid, (uint32_t)processes->all.count);
    ARRAY_PUSH(processes->all, process);
    processes->callers[process->key % CALLER_BITS / 64] |= UINT64_C(1) << process->key % 64;
}

static bool visit_name(void *context, const char *name) {
    const struct listing *listing = context;
    struct processes *processes = listing->processes;
    uint64_t name_hash = hash_of(name, strlen(name));
    uint32_t index = index_map_get(&processes->by_name, 0, name_hash);
    if (index != NO_INDEX) {
        processes->all.items[index]->listing = processes->listing;
        return true;
    }
    // The threads of a spool that cannot be opened write their own frames.
    struct spool spool;
    if (spool_open(&spool, processes->dump_path, name, processes->access) == 0)
        add(listing, &spool, name, name_hash);
    return true;
}

void processes_refresh(struct processes *processes, uint64_t now_ns) {
    processes->listing++;
    spool_list(processes->dump_path, visit_name, &(struct listing){processes, now_ns});
    for (size_t i = processes->all.count; i--;)
        if (processes->all.items[i]->listing != processes->listing)
            processes_forget(processes, processes->all.items[i]);
}

void processes_list_living(struct processes *processes) {
    processes_refresh(processes, 0);
    for (size_t i = processes->all.count; i--;)
        if (!spool_is_live(&processes->all.items[i]->spool))
            processes_forget(processes, processes->all.items[i]);
}

void processes_visit_callers(struct processes *processes, struct control_page *page,
                             process_visitor *visit, void *context) {
    for (size_t word = 0; word < COUNT_OF(processes->callers); word++) {
        uint64_t bits = processes->callers[word];
        processes->callers[word] = 0;
        if (page->callers[word])
            bits |= atomic_exchange(&page->callers[word], 0);
        for (; bits; bits &= bits - 1)
            for (struct watched_process *process =
                     processes->by_caller_bit[64 * word + (size_t)__builtin_ctzll(bits)];
                 process; process = process->next_caller)
                visit(context, process);
    }
}

struct watched_process *processes_find(const struct processes *processes, uint32_t pid) {
    uint32_t index = index_map_get(&processes->by_pid, 0, pid);
    return index == NO_INDEX ? NULL : processes->all.items[index];
}

// A process that has lasted is likely to last, so it is checked less often. A dead one is given one
// more turn, in which its parent may tell us what it died of.
static bool is_dead(struct watched_process *process, uint64_t now_ns, uint64_t longest_ns) {
    if (now_ns < process->next_check_ns)
        return false;
    bool seemed_dead = process->seems_dead;
    process->seems_dead = !spool_is_live(&process->spool);
    uint64_t wait_ns = process->seems_dead ? 0 : MINIMUM(now_ns - process->found_ns, longest_ns);
    process->next_check_ns = now_ns + MAXIMUM(wait_ns, LEAST_CHECK_NS);
    return seemed_dead && process->seems_dead;
}

uint64_t processes_find_dead(struct processes *processes, uint64_t now_ns, process_visitor *on_dead,
                             void *context) {
    uint64_t longest_ns = MAXIMUM(USUAL_CHECK_NS, processes->all.count * CHECK_NS_PER_PROCESS);
    uint64_t next_ns = now_ns + USUAL_CHECK_NS;
    for (size_t i = processes->all.count; i--;) {
        struct watched_process *process = processes->all.items[i];
        if (is_dead(process, now_ns, longest_ns)) {
            on_dead(context, process);
            processes_forget(processes, process);
        } else {
            next_ns = MINIMUM(next_ns, process->next_check_ns);
        }
    }
    return MAXIMUM(next_ns, now_ns + LEAST_CHECK_NS);
}

void process_follow_growth(struct watched_process *process) {
    struct spool *spool = &process->spool;
    if ((spool->header->newest_block && !spool_next_block(spool, &(uint64_t){0})) ||
        (spool->header->catalog_size && !spool_catalog(spool).size))
        spool_follow_growth(spool);
}

static void move_index(struct processes *processes, const struct watched_process *process,
                       uint32_t index) {
    if (index_map_get(&processes->by_pid, 0, process->pid) ==
        index_map_get(&processes->by_name, 0, process->name_hash))
        set_index(&processes->by_pid, process->pid, index);
    set_index(&processes->by_name, process->name_hash, index);
}

void processes_forget(struct processes *processes, struct watched_process *process) {
    struct watched_process **link = &processes->by_caller_bit[process->key % CALLER_BITS];
    while (*link != process)
        link = &(*link)->next_caller;
    *link = process->next_caller;

    uint32_t index = index_map_get(&processes->by_name, 0, process->name_hash);
    struct watched_process *last = processes->all.items[--processes->all.count];
    move_index(processes, process, NO_INDEX);
    if (last != process) {
        processes->all.items[index] = last;
        move_index(processes, last, index);
    }
    spool_close(&process->spool);
    free(process->function_of_id.items);
    free(process->is_skip_posted.items);
    free(process->name);
    free(process);
}

void processes_free(struct processes *processes) {
    while (processes->all.count)
        processes_forget(processes, ARRAY_LAST(processes->all));
    free(processes->all.items);
    index_map_free(&processes->by_name);
    index_map_free(&processes->by_pid);
}
