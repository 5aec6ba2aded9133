#include "cli/record/cpu/tasks.h"

struct update {
    struct tasks *tasks;
    state_source *state_of;
    void *context;
};

// Of PERF_RECORD_FORK and PERF_RECORD_EXIT.
struct task_fields {
    uint32_t pid, parent_pid, tid, parent_tid;
};

static struct task_process *find_process(const struct tasks *tasks, uint32_t pid) {
    uint32_t index = index_map_get(&tasks->processes_by_pid, pid, 0);
    return index == NO_INDEX ? NULL : &tasks->processes.items[index];
}

// For a track that has not ended.
static struct task_process *process_of(const struct tasks *tasks, const struct cpu_track *track) {
    return &tasks->processes.items[index_map_get(&tasks->processes_by_pid, track->pid, 0)];
}

static struct cpu_track *find_track(const struct tasks *tasks, uint32_t tid) {
    uint32_t index = index_map_get(&tasks->tracks_by_tid, tid, 0);
    return index == NO_INDEX ? NULL : &tasks->tracks.items[index];
}

static void ask_state(const struct update *update, struct task_process *process, bool is_new) {
    struct recording_state was = process->state;
    struct recording_state now = process->state = update->state_of(update->context, process->pid);
    // A new process that is paused may have recorded for a moment.
    if (is_new ? now.switches && !now.is_recording
               : now.switches != was.switches || now.is_recording != was.is_recording)
        process->mode = TRACK_SWITCHING;
    else
        process->mode = now.is_recording ? TRACK_ON : TRACK_OFF;
}

// Adding may move the other processes.
static struct task_process *process_for(const struct update *update, uint32_t pid) {
    struct tasks *tasks = update->tasks;
    if (!find_process(tasks, pid)) {
        index_map_add(&tasks->processes_by_pid, pid, 0, (uint32_t)tasks->processes.count);
        ARRAY_PUSH(tasks->processes, (struct task_process){.pid = pid});
        ask_state(update, &ARRAY_LAST(tasks->processes), true);
    }
    return find_process(tasks, pid);
}

// Adding may move the other tracks.
static struct cpu_track *track_for(const struct update *update, uint32_t pid, uint32_t tid) {
    struct tasks *tasks = update->tasks;
    uint32_t index = index_map_get(&tasks->tracks_by_tid, tid, 0);
    if (index != NO_INDEX)
        return &tasks->tracks.items[index];
    struct task_process *process = process_for(update, pid);
    struct cpu_track track = {.number = ++tasks->last_number,
                              .pid = pid,
                              .tid = tid,
                              .mode = process->mode,
                              .infers_kernel = tasks->infers_kernel,
                              .last_ns = tasks->written_ns};
    memcpy(track.name, process->name, TASK_NAME_BYTES);
    memcpy(track.process_name, process->name, TASK_NAME_BYTES);
    process->live_threads++;
    index_map_add(&tasks->tracks_by_tid, tid, 0, (uint32_t)tasks->tracks.count);
    ARRAY_PUSH(tasks->tracks, track);
    return &ARRAY_LAST(tasks->tracks);
}

static void end_track(struct tasks *tasks, struct cpu_track *track, uint64_t time_ns) {
    if (!track)
        return;
    track_set_activity(track, CPU_UNKNOWN, time_ns);
    track->has_ended = true;
    index_map_remove(&tasks->tracks_by_tid, track->tid, 0);
    if (!--process_of(tasks, track)->live_threads)
        index_map_remove(&tasks->processes_by_pid, track->pid, 0);
}

static void take_fork(const struct update *update, struct task_fields fields, uint64_t time_ns) {
    struct tasks *tasks = update->tasks;
    end_track(tasks, find_track(tasks, fields.tid), time_ns); // its exit was lost
    struct cpu_track *track = track_for(update, fields.pid, fields.tid);
    const struct cpu_track *creator = find_track(tasks, fields.parent_tid);
    if (creator)
        memmove(track->name, creator->name, TASK_NAME_BYTES);
    struct task_process *process = process_of(tasks, track);
    const struct task_process *parent = find_process(tasks, fields.parent_pid);
    if (parent && parent != process) {
        memcpy(process->name, track->name, TASK_NAME_BYTES);
        memcpy(track->process_name, track->name, TASK_NAME_BYTES);
        ARRAY_EACH(mapping, parent->mappings)
            ARRAY_PUSH(process->mappings, *mapping);
    }
    track_set_activity(track, CPU_RUNNABLE, time_ns);
}

static void take_name(const struct update *update, const struct perf_record *record,
                      const uint8_t *bytes) {
    struct tasks *tasks = update->tasks;
    uint32_t ids[2]; // the thread that is named, which need not be the one that names it
    memcpy(ids, bytes, sizeof ids);
    struct cpu_track *track = track_for(update, ids[0], ids[1]);
    struct task_process *process = process_of(tasks, track);
    copy_string(track->name, TASK_NAME_BYTES, (const char *)bytes + sizeof ids);
    if (!(record->flags & PERF_RECORD_MISC_COMM_EXEC))
        return;
    memcpy(process->name, track->name, TASK_NAME_BYTES);
    memcpy(track->process_name, track->name, TASK_NAME_BYTES);
    process->mappings.count = 0;
    // A thread that calls exec takes the id of the first one, and its own is not heard of again.
    for (size_t i = 0; process->live_threads > 1 && i < tasks->tracks.count; i++) {
        struct cpu_track *other = &tasks->tracks.items[i];
        if (other != track && other->pid == track->pid && !other->has_ended)
            end_track(tasks, other, record->time_ns);
    }
    if (track->activity != CPU_RUNNING)
        track_set_activity(track, CPU_RUNNING, record->time_ns);
}

// If the thread was thought to be waiting, the record of its waking was lost.
static struct cpu_track *running_track(const struct update *update,
                                       const struct perf_record *record) {
    struct cpu_track *track = track_for(update, record->pid, record->tid);
    if (track->activity != CPU_RUNNING) {
        track_set_activity(track, CPU_UNKNOWN, update->tasks->loss_began_ns);
        track_set_activity(track, CPU_RUNNING, record->time_ns);
    }
    update->tasks->cpus.items[record->ring].tid = record->tid;
    return track;
}

static void take_switch(const struct update *update, const struct perf_record *record) {
    struct cpu_use *cpu = &update->tasks->cpus.items[record->ring];
    if (record->flags & PERF_RECORD_MISC_SWITCH_OUT) {
        bool is_preempted = record->flags & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT;
        track_set_activity(running_track(update, record), is_preempted ? CPU_RUNNABLE : CPU_BLOCKED,
                           record->time_ns);
        cpu->tid = 0;
        return;
    }
    struct cpu_track *track = track_for(update, record->pid, record->tid);
    if (track->activity == CPU_RUNNING) // the record of its leaving was lost
        track_set_activity(track, CPU_UNKNOWN, track->unsampled_from_ns);
    track_set_activity(track, CPU_RUNNING, record->time_ns);
    cpu->tid = record->tid;
}

static void take_sample(const struct update *update, const struct perf_record *record,
                        uint64_t address) {
    struct cpu_track *track = running_track(update, record);
    uint32_t code = CPU_CODE_KERNEL;
    if ((record->flags & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER &&
        track->mode != TRACK_OFF)
        code = code_map_find(&update->tasks->code, &process_of(update->tasks, track)->mappings,
                             track->pid, address);
    track_add_sample(track, code, record->time_ns);
}

// What the CPU's thread did since the ring's last record is not known.
static void take_loss(struct tasks *tasks, const struct perf_record *record, uint64_t count) {
    struct cpu_use *cpu = &tasks->cpus.items[record->ring];
    struct cpu_track *track = find_track(tasks, cpu->tid);
    if (track && track->activity == CPU_RUNNING)
        track_set_activity(track, CPU_UNKNOWN, MAXIMUM(cpu->last_ns, track->unsampled_from_ns));
    tasks->lost_records += count;
    tasks->loss_began_ns = cpu->last_ns;
}

static void take_record(const struct update *update, const struct perf_record *record,
                        const uint8_t *bytes) {
    struct tasks *tasks = update->tasks;
    union {
        struct task_fields task;
        uint64_t words[2];
    } fields = {0};
    memcpy(&fields, bytes, MINIMUM(sizeof fields, record->size));
    switch (record->type) {
    case PERF_RECORD_SWITCH:
        take_switch(update, record);
        break;
    case PERF_RECORD_SAMPLE:
        take_sample(update, record, fields.words[0]);
        break;
    case PERF_RECORD_FORK:
        take_fork(update, fields.task, record->time_ns);
        break;
    case PERF_RECORD_EXIT:
        end_track(tasks, find_track(tasks, fields.task.tid), record->time_ns);
        break;
    case PERF_RECORD_COMM:
        take_name(update, record, bytes);
        break;
    case PERF_RECORD_MMAP2:
        code_map_add_mapping(&tasks->code,
                             &process_of(tasks, running_track(update, record))->mappings, bytes,
                             record->size, record->flags);
        break;
    case PERF_RECORD_LOST:
        take_loss(tasks, record, fields.words[1]);
        break;
    case PERF_RECORD_UNTHROTTLE: // the kernel stopped sampling for a moment, to save time
        take_loss(tasks, record,
                  (record->time_ns - tasks->cpus.items[record->ring].last_ns) / SAMPLE_PERIOD_NS);
        break;
    default:
        break;
    }
    tasks->cpus.items[record->ring].last_ns = record->time_ns;
}

static void update_modes(const struct update *update, uint64_t from_ns) {
    struct tasks *tasks = update->tasks;
    bool has_changed = false;
    for (size_t i = 0; i < tasks->processes.count; i++) {
        struct task_process *process = &tasks->processes.items[i];
        enum track_mode mode = process->mode;
        if (process->live_threads)
            ask_state(update, process, false);
        has_changed |= process->mode != mode;
    }
    for (size_t i = 0; has_changed && i < tasks->tracks.count; i++) {
        struct cpu_track *track = &tasks->tracks.items[i];
        if (!track->has_ended)
            track_set_mode(track, process_of(tasks, track)->mode, from_ns);
    }
}

void tasks_update(struct tasks *tasks, const struct perf_rings *rings, uint64_t from_ns,
                  state_source *state_of, void *context) {
    struct update update = {tasks, state_of, context};
    while (tasks->cpus.count < rings->list.count)
        ARRAY_PUSH(tasks->cpus, (struct cpu_use){.last_ns = from_ns});
    update_modes(&update, from_ns);
    ARRAY_EACH(record, rings->records)
        if ((int32_t)record->tid > 0) // else the thread has already been reaped
            take_record(&update, record, rings->bytes.items + record->offset);
}

void tasks_forget_ended(struct tasks *tasks) {
    index_map_free(&tasks->tracks_by_tid);
    index_map_free(&tasks->processes_by_pid);
    uint32_t kept = 0;
    ARRAY_EACH(track, tasks->tracks) {
        if (track->has_ended) {
            free(track->events.items);
        } else {
            index_map_add(&tasks->tracks_by_tid, track->tid, 0, kept);
            tasks->tracks.items[kept++] = *track;
        }
    }
    tasks->tracks.count = kept;
    kept = 0;
    ARRAY_EACH(process, tasks->processes) {
        if (!process->live_threads) {
            free(process->mappings.items);
        } else {
            index_map_add(&tasks->processes_by_pid, process->pid, 0, kept);
            tasks->processes.items[kept++] = *process;
        }
    }
    tasks->processes.count = kept;
}

void tasks_free(struct tasks *tasks) {
    ARRAY_EACH(track, tasks->tracks)
        free(track->events.items);
    ARRAY_EACH(process, tasks->processes)
        free(process->mappings.items);
    free(tasks->tracks.items);
    free(tasks->processes.items);
    free(tasks->cpus.items);
    index_map_free(&tasks->tracks_by_tid);
    index_map_free(&tasks->processes_by_pid);
    code_map_free(&tasks->code);
}
