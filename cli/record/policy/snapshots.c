#include "cli/record/policy/snapshots.h"

#include <sys/wait.h>
#include <unistd.h>

#include "cli/io/console.h"
#include "cli/record/job.h"
#include "cli/record/snapshot_file.h"
#include "cli/record/watch/pacing.h"
#include "libfmt/text/units.h"

enum { MAX_JOBS = 4 };

struct order {
    struct snapshots *snapshots;
    struct stall stall;
};

bool snapshots_are_over(const struct snapshots *snapshots) {
    return snapshots->asked >= snapshots->rules->options->max_snapshots;
}

void snapshots_ask(struct snapshots *snapshots, const struct stall *stall) {
    const struct stall *last = &snapshots->last;
    bool is_covered = stall->start_ns < last->end_ns && last->start_ns < stall->end_ns &&
                      stall->end_ns < snapshots->last_taken_ns;
    if (is_covered || snapshots_are_over(snapshots))
        return;
    ARRAY_PUSH(snapshots->waiting, *stall);
    snapshots->last = *stall;
    snapshots->last_taken_ns = UINT64_MAX;
    snapshots->asked++;
}

bool snapshots_can_start(struct snapshots *snapshots) {
    for (size_t i = snapshots->jobs.count; i--;)
        if (waitpid(snapshots->jobs.items[i], NULL, WNOHANG) != 0)
            snapshots->jobs.items[i] = snapshots->jobs.items[--snapshots->jobs.count];
    return snapshots->waiting.count && snapshots->jobs.count < MAX_JOBS;
}

static void save(void *context) {
    const struct order *order = context;
    const struct snapshots *snapshots = order->snapshots;
    const struct stall *stall = &order->stall;
    struct messages messages = {0};
    struct snapshot_file file = {.dump_path = snapshots->dump_path,
                                 .number = snapshots->last_number,
                                 .rules = snapshots->rules,
                                 .held = snapshots->held};
    AUTO_FREE char *what =
        format_text("%s took %s in thread %u", stall->name,
                    format_duration(stall->end_ns - stall->start_ns).text, stall->tid);
    bool is_saved = snapshot_file_save(&file, &messages);
    job_allow_interruption(true);
    if (is_saved)
        console_say("%s; saved %s%s%s", what, file.path.text,
                    file.kept_since_ns > stall->start_ns ? ", which lacks its start: keep more"
                                                         : "",
                    snapshots->started == snapshots->rules->options->max_snapshots
                        ? "; no more will be taken (--max-snapshots)"
                        : "");
    else
        console_say("%s, but %s", what, messages.error);
    messages_free(&messages);
}

void snapshots_start_one(struct snapshots *snapshots) {
    struct order order = {snapshots, snapshots->waiting.items[0]};
    memmove(snapshots->waiting.items, snapshots->waiting.items + 1,
            --snapshots->waiting.count * sizeof order.stall);
    if (!snapshots->waiting.count)
        snapshots->last_taken_ns = monotonic_now_ns();
    snapshots->started++;
    snapshots->last_number =
        snapshot_file_free_number(snapshots->dump_path, snapshots->last_number + 1);
    pid_t job = job_start(save, &order);
    if (job)
        ARRAY_PUSH(snapshots->jobs, job);
}

void snapshots_free(struct snapshots *snapshots) {
    free(snapshots->waiting.items);
    free(snapshots->jobs.items);
}
