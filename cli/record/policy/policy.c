#include "cli/record/policy/policy.h"

#include "cli/record/policy/overhead.h"
#include "cli/record/policy/skip_requests.h"
#include "cli/record/policy/snapshots.h"
#include "cli/record/watch/pacing.h"
#include "libraw/store/follower.h"

enum {
    FRAMES_PER_TURN = 16, // so that blocks are still taken while a backlog is read
    LEAST_ROUND_NS = 5000000,
    IDLE_ROUND_NS = 100000000,
    NS_PER_HOT_SAMPLE = 200 * PAUSED_SAMPLE_CALLS,
    PEEK_NS = 100000000,
    GAP_PATIENCE_NS = 1000000000,
};

#define FORGET_THREADS_NS UINT64_C(30000000000)

struct policy {
    struct run_dump *dump;
    bool limits_overhead, watches;
    struct known_functions known;
    struct overhead overhead;
    struct stalls stalls;
    struct snapshots snapshots;

    struct dump_follower follower;
    struct inflater inflater;
    byte_array content;
    struct excerpt excerpt;
    unsigned frames_left; // in this turn

    bool has_frames, must_move_gate;
    bool is_unsettled; // since the last round, something was skipped or is yet to be
    uint64_t round_gap_ns, next_forget_ns;
    struct pacing round, peek;
};

struct policy *policy_new(struct name_rules *rules, struct run_dump *dump,
                          struct held_modules *held) {
    const struct record_options *options = rules->options;
    if (options->max_overhead_percent <= 0 && !options->skip.count &&
        !options->snapshot_rules.count)
        return NULL;
    struct policy *policy = allocate_zeroed(1, sizeof *policy);
    policy->dump = dump;
    policy->limits_overhead = options->max_overhead_percent > 0;
    policy->watches = options->snapshot_rules.count;
    policy->known = (struct known_functions){.held = held, .rules = rules};
    policy->stalls.known = &policy->known;
    policy->snapshots =
        (struct snapshots){.dump_path = dump->file.path.text, .rules = rules, .held = held};
    overhead_start(&policy->overhead, &policy->known, options->max_overhead_percent);
    return policy;
}

void policy_note_entry(void *context, struct watched_process *process, struct catalog_view catalog,
                       uint32_t id) {
    struct policy *policy = context;
    while (process->function_of_id.count <= id) {
        ARRAY_PUSH(process->function_of_id, NO_INDEX);
        ARRAY_PUSH(process->is_skip_posted, false);
    }
    process->function_of_id.items[id] =
        known_functions_add(&policy->known, catalog, catalog_at(catalog, id));
}

void policy_note_blocks(struct policy *policy, double block_ns) {
    policy->overhead.encoding_ns = block_ns / MAX_FRAME_EVENTS;
    policy->has_frames = true;
}

static uint64_t process_cpu_ns(uint32_t pid) {
    clockid_t clock;
    return clock_getcpuclockid((pid_t)pid, &clock) == 0 ? kernel_clock_ns(clock) : 0;
}

static void take_paused_samples(struct policy *policy, struct watched_process *process) {
    // The kernel brings another process's CPU time up to date only every few milliseconds.
    uint64_t now_ns = monotonic_now_ns(),
             wall_ns = now_ns - (process->sampled_ns ?: process->found_ns);
    if (process->spool.version < 2 || wall_ns < LEAST_ROUND_NS ||
        process->spool.header->paused_sample_count == process->samples_seen)
        return;
    uint32_t ids[PAUSED_SAMPLE_SLOTS], first = process->samples_seen;
    size_t count = spool_read_paused_samples(&process->spool, &process->samples_seen, ids),
           kept = 0;
    const index_array *function_of_id = &process->function_of_id;
    for (size_t i = 0; i < count; i++)
        if (ids[i] < function_of_id->count && function_of_id->items[ids[i]] != NO_INDEX)
            ids[kept++] = function_of_id->items[ids[i]];
    uint64_t cpu_ns = process_cpu_ns(process->pid);
    uint64_t busy_ns =
        cpu_ns > process->sampled_cpu_ns ? cpu_ns - process->sampled_cpu_ns : wall_ns;
    process->sampled_ns = now_ns;
    process->sampled_cpu_ns = cpu_ns;
    if (kept)
        overhead_take_samples(
            &policy->overhead, ids, kept,
            (uint64_t)PAUSED_SAMPLE_CALLS * (process->samples_seen - first) / count, busy_ns);
    // Samples that come this fast are far over any budget.
    policy->is_unsettled |= wall_ns < count * NS_PER_HOT_SAMPLE;
}

void policy_visit(struct policy *policy, struct watched_process *process) {
    if (policy->limits_overhead)
        take_paused_samples(policy, process);
    policy->must_move_gate |= skip_requests_post(process, &policy->known);
    policy->is_unsettled |= !skip_requests_are_done(process);
}

static bool is_watching(const struct policy *policy) {
    return policy->watches && !snapshots_are_over(&policy->snapshots);
}

// Stops the reading when something is newly skipped, so that the processes hear of it at once.
static bool take_frame(void *context, struct piece frame) {
    struct policy *policy = context;
    struct source source = {.fd = -1, .memory = (uint8_t *)frame.bytes, .size = frame.size};
    struct record record;
    size_t skipped_count = policy->known.skipped_count;
    if (inflate_record(&policy->inflater, &source, 0, &policy->content, &record) &&
        record.kind == RECORD_EVENTS &&
        excerpt_from_record(&policy->excerpt, &record, &policy->inflater, &policy->known)) {
        if (policy->limits_overhead)
            overhead_take_excerpt(&policy->overhead, &policy->excerpt);
        if (is_watching(policy))
            stalls_take_excerpt(&policy->stalls, &policy->excerpt, monotonic_now_ns());
        policy->frames_left -= 1;
    }
    policy->has_frames = !policy->frames_left || policy->known.skipped_count > skipped_count;
    return !policy->has_frames;
}

static void follow_dump(struct policy *policy) {
    policy->has_frames = false;
    policy->frames_left = FRAMES_PER_TURN;
    if (policy->limits_overhead || is_watching(policy))
        dump_follow(&policy->follower, policy->dump->file.path.text, take_frame, policy);
}

// A quiet thread may take hours to fill its block. Returns whether any had news.
static bool peek_at_blocks(struct policy *policy, struct policy_view view) {
    uint64_t now_ns = monotonic_now_ns();
    bool has_news = false;
    ARRAY_EACH(each, view.processes->all) {
        struct watched_process *process = *each;
        catalogs_read_on(view.catalogs, process, policy_note_entry, policy);
        uint64_t cursor = 0;
        for (struct spool_block *block; (block = spool_next_block(&process->spool, &cursor));)
            if (block->state != BLOCK_FREE &&
                stalls_has_news(&policy->stalls, process->key, block) &&
                excerpt_from_block(&policy->excerpt, &process->spool.header->process, block,
                                   &process->function_of_id)) {
                stalls_take_excerpt(&policy->stalls, &policy->excerpt, now_ns);
                has_news = true;
            }
    }
    if (!policy->has_frames) // or what is missing may be in the backlog
        stalls_pass_over_gaps(&policy->stalls, now_ns - GAP_PATIENCE_NS);
    if (now_ns >= policy->next_forget_ns) {
        policy->next_forget_ns = now_ns + FORGET_THREADS_NS;
        stalls_forget_ended(&policy->stalls);
    }
    return has_news;
}

// The dump must say that a function is skipped before any process stops recording it.
static void spread_skips(struct policy *policy, struct policy_view view) {
    if (known_functions_announce(&policy->known, &policy->dump->encoder, run_dump_append,
                                 policy->dump)) {
        policy->is_unsettled = true;
        ARRAY_EACH(process, view.processes->all) {
            (*process)->unposted_id = 0;
            policy->must_move_gate |= skip_requests_post(*process, &policy->known);
        }
    }
    if (policy->must_move_gate)
        control_move_gate(view.control);
    policy->must_move_gate = false;
}

// No doorbell tells of the frames that threads write themselves, or of the first samples.
static void make_round(struct policy *policy, struct policy_view view) {
    ARRAY_EACH(process, view.processes->all) {
        catalogs_read_on(view.catalogs, *process, policy_note_entry, policy);
        policy_visit(policy, *process);
    }
    policy->has_frames = true;
    policy->round_gap_ns =
        policy->is_unsettled
            ? LEAST_ROUND_NS
            : MINIMUM(MAXIMUM(policy->round_gap_ns * 3 / 2, LEAST_ROUND_NS), IDLE_ROUND_NS);
    policy->is_unsettled = false;
}

static void ask_for_snapshots(struct policy *policy) {
    ARRAY_EACH(stall, policy->stalls.found)
        snapshots_ask(&policy->snapshots, stall);
    policy->stalls.found.count = 0;
}

uint64_t policy_take_turn(struct policy *policy, struct policy_view view) {
    uint64_t now_ns = monotonic_now_ns();
    if (pacing_begin(&policy->round, now_ns)) {
        make_round(policy, view);
        pacing_end(&policy->round, policy->round_gap_ns,
                   policy->round_gap_ns < IDLE_ROUND_NS ? BUSY_WORK_SHARE : IDLE_WORK_SHARE);
    }
    if (policy->has_frames)
        follow_dump(policy);
    spread_skips(policy, view);
    if (is_watching(policy) && pacing_begin(&policy->peek, now_ns)) {
        bool has_news = peek_at_blocks(policy, view);
        pacing_end(&policy->peek, PEEK_NS, has_news ? BUSY_WORK_SHARE : IDLE_WORK_SHARE);
    }
    ask_for_snapshots(policy);
    return policy->has_frames    ? now_ns
           : is_watching(policy) ? MINIMUM(policy->round.due_ns, policy->peek.due_ns)
                                 : policy->round.due_ns;
}

void policy_take_last_turn(struct policy *policy, struct policy_view view) {
    // To skip more now would only take figures from the user.
    policy->limits_overhead = false;
    if (!is_watching(policy))
        return;
    peek_at_blocks(policy, view);
    uint64_t give_up_ns = monotonic_now_ns() + 10 * NS_PER_SECOND; // a survivor may outrun us
    do
        follow_dump(policy);
    while (policy->has_frames && monotonic_now_ns() < give_up_ns);
    stalls_pass_over_gaps(&policy->stalls, UINT64_MAX);
    ask_for_snapshots(policy);
}

struct snapshots *policy_snapshots(struct policy *policy) {
    return &policy->snapshots;
}

void policy_free(struct policy *policy) {
    if (!policy)
        return;
    known_functions_free(&policy->known);
    overhead_free(&policy->overhead);
    stalls_free(&policy->stalls);
    snapshots_free(&policy->snapshots);
    dump_follower_release(&policy->follower);
    inflater_free(&policy->inflater);
    free(policy->content.items);
    excerpt_free(&policy->excerpt);
    free(policy);
}
