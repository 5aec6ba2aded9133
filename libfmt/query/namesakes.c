#include "libfmt/query/namesakes.h"

static void find_shared_names(struct namesakes *namesakes, const struct dump *dump) {
    struct index_map first_by_name = {0};
    for (uint32_t i = 0; i < dump->threads.count; i++) {
        const struct thread *thread = &dump->threads.items[i];
        uint32_t name = intern_text_index(&namesakes->texts, thread->name);
        uint32_t first = index_map_add(&first_by_name, thread->process, name, i);
        if (first != i)
            namesakes->shares_name[first] = namesakes->shares_name[i] = true;
    }
    index_map_free(&first_by_name);
}

struct life {
    uint32_t pid, process;
    uint64_t start_ns, end_ns;
};

typedef ARRAY(struct life) life_array;

static int by_pid_and_start(const void *first, const void *second) {
    const struct life *a = first, *b = second;
    int order = COMPARE(a->pid, b->pid) ?: COMPARE(a->start_ns, b->start_ns);
    return order ?: COMPARE(a->process, b->process);
}

// Of the processes that have threads.
static life_array find_lives(const struct dump *dump) {
    life_array lives = {0};
    struct index_map indices = {0};
    ARRAY_EACH(thread, dump->threads) {
        uint32_t index = index_map_add(&indices, thread->process, 0, (uint32_t)lives.count);
        if (index >= lives.count)
            ARRAY_PUSH(lives, (struct life){dump->processes.items[thread->process].pid,
                                            thread->process, UINT64_MAX, 0});
        lives.items[index].start_ns = MINIMUM(lives.items[index].start_ns, thread->start_ns);
        lives.items[index].end_ns = MAXIMUM(lives.items[index].end_ns, thread->alive_ns);
    }
    index_map_free(&indices);
    ARRAY_SORT(lives, by_pid_and_start);
    return lives;
}

// After an exec, the dump has a new process where the user sees the old one go on.
static bool goes_on(const struct dump *dump, const struct life *earlier, const struct life *later) {
    const struct process *before = &dump->processes.items[earlier->process],
                         *after = &dump->processes.items[later->process];
    return before->run == after->run && before->ending != ENDING_EXITED &&
           before->ending != ENDING_SIGNALED && earlier->end_ns <= later->start_ns;
}

static const char *host_of(const struct dump *dump, const struct life *life) {
    uint32_t run = dump->processes.items[life->process].run;
    return run == NO_INDEX ? "" : dump->runs.items[run].host;
}

// The lives have one pid. Where neither rank nor host tells them apart, they are numbered.
static void tell_apart(struct namesakes *namesakes, const struct dump *dump,
                       const struct life *lives, size_t count, uint32_t *spare_pid) {
    bool hosts_differ = false;
    for (size_t i = 1; i < count; i++)
        hosts_differ |= strcmp(host_of(dump, &lives[i]), host_of(dump, lives)) != 0;
    struct index_map first_by_note = {0};
    AUTO_FREE size_t *uses = allocate_zeroed(count, sizeof *uses);
    for (uint32_t i = 0; i < count; i++) {
        struct process_identity *identity = &namesakes->processes[lives[i].process];
        if (i && goes_on(dump, &lives[i - 1], &lives[i])) {
            *identity = namesakes->processes[lives[i - 1].process];
            continue;
        }
        const char *note = identity->note ?: hosts_differ ? host_of(dump, &lives[i]) : "";
        size_t number =
            ++uses[index_map_add(&first_by_note, intern_text_index(&namesakes->texts, note), 0, i)];
        AUTO_FREE char *text =
            number > 1 ? format_text("%s%s#%zu", note, *note ? " " : "", number) : copy_text(note);
        identity->note = *text ? intern_text(&namesakes->texts, text) : NULL;
        if (i)
            identity->track_pid = ++*spare_pid;
    }
    index_map_free(&first_by_note);
}

void namesakes_find(struct namesakes *namesakes, const struct dump *dump) {
    *namesakes = (struct namesakes){
        .shares_name = allocate_zeroed(dump->threads.count, sizeof *namesakes->shares_name),
        .processes = allocate_zeroed(dump->processes.count, sizeof *namesakes->processes)};
    find_shared_names(namesakes, dump);
    for (size_t i = 0; i < dump->processes.count; i++) {
        const struct process *process = &dump->processes.items[i];
        namesakes->processes[i].track_pid = process->pid;
        if (process->run != NO_INDEX && *dump->runs.items[process->run].rank) {
            AUTO_FREE char *note = format_text("rank %s", dump->runs.items[process->run].rank);
            namesakes->processes[i].note = intern_text(&namesakes->texts, note);
        }
    }
    life_array lives = find_lives(dump);
    uint32_t spare_pid = dump->id_bound;
    for (size_t start = 0, end = 0; start < lives.count; start = end) {
        while (end < lives.count && lives.items[end].pid == lives.items[start].pid)
            end++;
        if (end - start > 1)
            tell_apart(namesakes, dump, lives.items + start, end - start, &spare_pid);
    }
    free(lives.items);
}

void namesakes_free(struct namesakes *namesakes) {
    free(namesakes->shares_name);
    free(namesakes->processes);
    intern_table_free(&namesakes->texts);
}
