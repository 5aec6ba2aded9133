#include "cli/record/recorder/recorder.h"

#include <errno.h>
#include <malloc.h>
#include <setjmp.h>
#include <sys/prctl.h>

#include "cli/io/console.h"
#include "cli/record/policy/snapshots.h"
#include "cli/record/recorder/block_writer.h"
#include "cli/record/recorder/sampling.h"
#include "cli/record/watch/pacing.h"
#include "cli/record/worker.h"

enum { LISTING_NS = 500000, ROUND_NS = 1000000000 };

struct recorder {
    struct recorder_parts parts;
    struct control control;
    struct processes processes;
    struct catalogs catalogs;
    struct block_writer writer;
    struct sampling sampling;
    struct recorder_outcome outcome;
    pthread_t thread;
    _Atomic bool must_stop;
    bool is_out_of_time;
    bool maps_no_spools; // the disk is nearly full, and a mapping keeps a removed spool on it

    pthread_mutex_t lock; // for `deaths`, and for the main thread's use of `control`
    ARRAY(struct death) deaths;

    uint32_t joins; // of the control page, when it was last seen
    struct pacing listing, round;
    uint64_t next_check_ns;
};

static void (*usual_out_of_memory)(void);
static _Thread_local jmp_buf *way_out;

// `record` must outlive the program whatever the limit on memory, so only the recorder gives up.
static void leave_for_lack_of_memory(void) {
    if (way_out)
        longjmp(*way_out, 1);
    usual_out_of_memory();
}

static void list_processes(struct recorder *recorder) {
    uint64_t now_ns = monotonic_now_ns();
    uint32_t joins = recorder->control.page->joins;
    if (joins != recorder->joins)
        recorder->next_check_ns = MINIMUM(recorder->next_check_ns, now_ns + LEAST_CHECK_NS);
    recorder->joins = joins;
    if (!recorder->maps_no_spools)
        processes_refresh(&recorder->processes, now_ns);
}

static void visit_process(void *context, struct watched_process *process) {
    struct recorder *recorder = context;
    struct policy *policy = recorder->parts.policy;
    if (block_writer_visit(&recorder->writer, process) && policy)
        policy_note_blocks(policy, recorder->writer.block_ns);
    catalogs_read_on(&recorder->catalogs, process, policy ? policy_note_entry : NULL, policy);
    if (policy)
        policy_visit(policy, process);
}

// Returns whether the spool is gone.
static bool salvage(struct recorder *recorder, struct watched_process *process,
                    const struct death *death) {
    struct run_dump *dump = recorder->parts.dump;
    visit_process(recorder, process);
    return salvage_spool(&dump->file, &dump->encoder, process->name, death);
}

static void salvage_vanished(void *recorder, struct watched_process *process) {
    salvage(recorder, process, NULL);
}

static bool next_death(struct recorder *recorder, struct death *death) {
    pthread_mutex_lock(&recorder->lock);
    bool has_one = recorder->deaths.count;
    if (has_one)
        *death = recorder->deaths.items[--recorder->deaths.count];
    pthread_mutex_unlock(&recorder->lock);
    return has_one;
}

static void salvage_killed(struct recorder *recorder) {
    for (struct death death; next_death(recorder, &death);) {
        if (recorder->control.page->joins != recorder->joins)
            list_processes(recorder);
        struct watched_process *process = processes_find(&recorder->processes, death.pid);
        if (process && salvage(recorder, process, &death))
            processes_forget(&recorder->processes, process);
    }
}

// At the hard limit the kernel would kill `record`.
static bool nears_cpu_limit(void) {
    return kernel_clock_ns(CLOCK_PROCESS_CPUTIME_ID) / (NS_PER_SECOND / 2) >=
           kernel_limit(RLIMIT_CPU);
}

static void offer_service(struct recorder *recorder) {
    const struct record_options *options = recorder->parts.options;
    struct control_page *page = recorder->control.page;
    if (!page->may_skip && (options->max_overhead_percent > 0 || options->skip.count))
        page->may_skip = true;
    page->holds_samples = options->takes_cpu;
    recorder->maps_no_spools = block_writer_offer(&recorder->writer).on_disk < SCARCE_ROOM_BYTES &&
                               !recorder_is_needed(options);
}

static void withdraw_service(const struct recorder *recorder) {
    struct control_page *page = recorder->control.page;
    page->takes_blocks = page->may_skip = page->holds_samples = false;
}

// If the folder was removed, the next process of the run makes a new page.
static void follow_control_page(struct recorder *recorder) {
    const char *path = recorder->processes.dump_path;
    struct control fresh;
    if (control_is_current(&recorder->control, path) || control_open(&fresh, path) != 0)
        return;
    withdraw_service(recorder);
    pthread_mutex_lock(&recorder->lock);
    control_close(&recorder->control);
    recorder->control = fresh;
    pthread_mutex_unlock(&recorder->lock);
}

// Now and then everything is looked at, for the sake of programs that do not ring.
static void make_round(struct recorder *recorder) {
    follow_control_page(recorder);
    offer_service(recorder);
    list_processes(recorder);
    if (recorder->maps_no_spools)
        salvage_sweep(&recorder->parts.dump->file, &recorder->parts.dump->encoder, NULL);
    memset(recorder->processes.callers, 0xff, sizeof recorder->processes.callers);
    // The runtime then checks whether the signal's handler is still its own.
    if (recorder->parts.options->settings.toggle_signal)
        control_move_gate(&recorder->control);
    recorder->is_out_of_time = nears_cpu_limit();
}

static struct policy_view view_of(struct recorder *recorder) {
    return (struct policy_view){&recorder->processes, &recorder->catalogs, &recorder->control};
}

// Returns when the next turn is due, unless the doorbell rings before.
static uint64_t take_turn(struct recorder *recorder) {
    uint64_t now_ns = monotonic_now_ns();
    if (pacing_begin(&recorder->round, now_ns)) {
        make_round(recorder);
        pacing_end(&recorder->round, ROUND_NS, IDLE_WORK_SHARE);
    }
    struct control_page *page = recorder->control.page;
    if (page->joins != recorder->joins && pacing_begin(&recorder->listing, now_ns)) {
        list_processes(recorder);
        pacing_end(&recorder->listing, LISTING_NS, BUSY_WORK_SHARE);
    }
    processes_visit_callers(&recorder->processes, page, visit_process, recorder);
    salvage_killed(recorder);
    if (now_ns >= recorder->next_check_ns)
        recorder->next_check_ns =
            processes_find_dead(&recorder->processes, now_ns, salvage_vanished, recorder);

    uint64_t due_ns = MINIMUM(recorder->round.due_ns, recorder->next_check_ns);
    if (page->joins != recorder->joins)
        due_ns = MINIMUM(due_ns, recorder->listing.due_ns);
    struct policy *policy = recorder->parts.policy;
    if (policy)
        due_ns = MINIMUM(due_ns, policy_take_turn(policy, view_of(recorder)));
    bool wants_snapshot = policy && snapshots_can_start(policy_snapshots(policy));
    due_ns = MINIMUM(due_ns, sampling_take_turn(&recorder->sampling, now_ns, wants_snapshot));
    if (wants_snapshot)
        snapshots_start_one(policy_snapshots(policy));
    return wants_snapshot ? now_ns : due_ns;
}

static void work_until_stopped(struct recorder *recorder) {
    for (;;) {
        uint32_t seen = recorder->control.page->doorbell;
        if (recorder->must_stop || recorder->is_out_of_time)
            break;
        uint64_t due_ns = take_turn(recorder), now_ns = monotonic_now_ns();
        if (due_ns > now_ns)
            control_wait(&recorder->control, seen, due_ns - now_ns);
    }
    withdraw_service(recorder);
    salvage_killed(recorder);
    list_processes(recorder);
    ARRAY_EACH(process, recorder->processes.all)
        visit_process(recorder, *process);
    sampling_take_turn(&recorder->sampling, monotonic_now_ns(), true);
    if (recorder->parts.policy)
        policy_take_last_turn(recorder->parts.policy, view_of(recorder));
}

static void *run(void *context) {
    struct recorder *recorder = context;
    prctl(PR_SET_NAME, "fprof-recorder");
    placement_start(&recorder->writer.placement);
    jmp_buf here;
    way_out = &here;
    if (setjmp(here))
        recorder->outcome.ran_out_of_memory = true;
    else
        work_until_stopped(recorder);
    way_out = NULL;
    withdraw_service(recorder);
    if (!recorder->must_stop && recorder_is_needed(recorder->parts.options))
        console_say("warning: the recorder has reached the limit on %s; " WHAT_NEEDS_THE_RECORDER,
                    recorder->is_out_of_time ? "CPU time" : "memory");
    return NULL;
}

bool recorder_is_needed(const struct record_options *options) {
    return options->max_overhead_percent > 0 || options->skip.count || options->takes_cpu ||
           options->snapshot_rules.count;
}

struct recorder *recorder_start(struct recorder_parts parts) {
    struct recorder *recorder = allocate_zeroed(1, sizeof *recorder);
    recorder->parts = parts;
    recorder->processes.dump_path = parts.dump->file.path.text;
    recorder->processes.access = SPOOL_READ_WRITE;
    pthread_mutex_init(&recorder->lock, NULL);
    int error = -control_join(&recorder->control, recorder->processes.dump_path, NULL);
    if (!error && !recorder->control.is_writable)
        error = EACCES;
    if (!error) {
        recorder->catalogs.held = parts.held;
        recorder->sampling =
            (struct sampling){parts.sampler, parts.dump, &recorder->processes, &recorder->control,
                              .began_paused = parts.options->settings.is_paused};
        recorder->writer = (struct block_writer){.dump = parts.dump, .control = &recorder->control};
        offer_service(recorder);
        mallopt(M_ARENA_MAX, 1); // a second one would reserve 64 MB, whatever the limit
        usual_out_of_memory = on_out_of_memory;
        on_out_of_memory = leave_for_lack_of_memory;
        error = worker_start(&recorder->thread, run, recorder);
    }
    if (error) {
        if (recorder->control.is_writable && recorder->control.page)
            withdraw_service(recorder);
        control_close(&recorder->control);
        free(recorder);
        errno = error;
        return NULL;
    }
    return recorder;
}

void recorder_note_death(struct recorder *recorder, struct death death) {
    if (!recorder)
        return;
    pthread_mutex_lock(&recorder->lock);
    ARRAY_PUSH(recorder->deaths, death);
    control_ring(&recorder->control);
    pthread_mutex_unlock(&recorder->lock);
}

struct recorder_outcome recorder_stop(struct recorder *recorder) {
    if (!recorder)
        return (struct recorder_outcome){0};
    pthread_mutex_lock(&recorder->lock);
    recorder->must_stop = true;
    control_ring(&recorder->control);
    pthread_mutex_unlock(&recorder->lock);
    pthread_join(recorder->thread, NULL);
    struct recorder_outcome outcome = recorder->outcome;
    outcome.had_orders = control_last_order(recorder->control.page).count;
    if (!outcome.ran_out_of_memory) {
        processes_free(&recorder->processes);
        catalogs_free(&recorder->catalogs);
        block_writer_free(&recorder->writer);
    }
    control_close(&recorder->control);
    free(recorder->deaths.items);
    free(recorder);
    return outcome;
}
