// Steers the processes of a live dump through its control page, with no signal.
#include <errno.h>
#include <unistd.h>

#include "cli/io/console.h"
#include "cli/io/inputs.h"
#include "cli/record/snapshot_file.h"
#include "cli/record/watch/catalogs.h"
#include "cli/record/watch/pacing.h"
#include "libfmt/text/text.h"
#include "libfmt/text/units.h"
#include "libraw/base/files.h"

enum { PATIENCE_NS = 200000000, POLL_US = 2000 };

struct live_dump {
    struct request *request;
    const char *path;
    struct control control;
    struct processes processes;
};

static bool can_obey(const struct watched_process *process) {
    return process->spool.version >= 2;
}

static bool has_obeyed(const struct watched_process *process, struct control_order order) {
    return can_obey(process) && process->spool.header->obeyed_orders == order.count;
}

struct status_line {
    const struct watched_process *process;
};

static int by_pid(const void *a, const void *b) {
    return COMPARE(((const struct status_line *)a)->process->pid,
                   ((const struct status_line *)b)->process->pid);
}

static const char *state_of(const struct watched_process *process, struct control_order order) {
    if (!can_obey(process))
        return "unknown";
    return process_is_recording(process, order) ? "recording" : "paused";
}

static bool show_status(struct live_dump *dump) {
    struct control_order order = control_last_order(dump->control.page);
    ARRAY(struct status_line) sorted = {0};
    ARRAY_EACH(process, dump->processes.all)
        ARRAY_PUSH(sorted, (struct status_line){*process});
    ARRAY_SORT(sorted, by_pid);
    AUTO_FREE char *path = text_clean(dump->path);
    printf("%s is live, with %s\n", path, format_count(sorted.count, "process").text);
    struct table table = {.figure_count = 2};
    table_add_figure(&table, "pid");
    table_add_figure(&table, "state");
    table_add_name(&table, 0, "name", "");
    ARRAY_EACH(row, sorted) {
        AUTO_FREE char *name =
            format_text("%.*s", MAX_LABEL_BYTES, row->process->spool.header->process.name);
        table_add_figure(&table, format_short("%u", row->process->pid).text);
        table_add_figure(&table, state_of(row->process, order));
        table_add_name(&table, 0, name, "");
    }
    struct screen screen = console_screen(stdout);
    table_print(&table, &screen);
    free(sorted.items);
    return true;
}

static size_t count_idle(const struct live_dump *dump, struct control_order order) {
    size_t count = 0;
    ARRAY_EACH(process, dump->processes.all)
        count += can_obey(*process) && !has_obeyed(*process, order);
    return count;
}

static bool give_order(struct live_dump *dump, bool starts) {
    struct control_order order = {control_give_order(&dump->control, starts), starts, 0};
    uint64_t deadline_ns = monotonic_now_ns() + PATIENCE_NS;
    while (count_idle(dump, order) && monotonic_now_ns() < deadline_ns)
        usleep(POLL_US);
    size_t obedient = 0, idle = count_idle(dump, order);
    ARRAY_EACH(process, dump->processes.all) {
        obedient += can_obey(*process);
        if (!can_obey(*process))
            fail(&dump->request->messages,
                 "process %u takes no orders: it is linked with an earlier libfprof.a",
                 (*process)->pid);
    }
    AUTO_FREE char *path = text_clean(dump->path);
    printf("%s: %s %s", path, starts ? "started" : "stopped",
           format_count(obedient, "process").text);
    if (idle)
        printf("; %zu %s idle, and will obey before %s next call", idle, idle == 1 ? "is" : "are",
               idle == 1 ? "its" : "their");
    printf("%s\n", obedient ? "" : "; those that begin later will obey");
    return obedient == dump->processes.all.count;
}

static bool start(struct live_dump *dump) {
    return give_order(dump, true);
}

static bool stop(struct live_dump *dump) {
    return give_order(dump, false);
}

static void wait_for_samples(const struct control *control) {
    struct control_page *page = control->page;
    uint32_t asked = ++page->flushes_asked;
    control_ring(control);
    uint64_t deadline_ns = monotonic_now_ns() + NS_PER_SECOND;
    while (page->holds_samples && (int32_t)(page->flushes_done - asked) < 0 &&
           monotonic_now_ns() < deadline_ns)
        usleep(POLL_US);
}

static bool take_snapshot(struct live_dump *dump) {
    struct request *request = dump->request;
    if (request->output_path && is_same_file(request->output_path, dump->path))
        return fail(&request->messages, "cannot write %s: it is the live dump itself", dump->path);
    // A server's program may have been replaced on disk since it started.
    struct catalogs catalogs = {.held = held_modules_new()};
    ARRAY_EACH(process, dump->processes.all)
        catalogs_read_on(&catalogs, *process, NULL, NULL);
    struct snapshot_file file = {.dump_path = dump->path, .number = 1, .held = catalogs.held};
    path_join(&file.path, request->output_path ?: "", "");
    wait_for_samples(&dump->control);
    bool is_saved = snapshot_file_save(&file, &request->messages);
    AUTO_FREE char *path = text_clean(file.path.text);
    if (is_saved)
        printf("saved %s (%s)\n", path, format_size(file.size).text);
    catalogs_free(&catalogs);
    held_modules_free(catalogs.held);
    return is_saved;
}

static const struct action {
    const char *name;
    bool (*act)(struct live_dump *dump);
} actions[] = {
    {"status", show_status}, {"start", start}, {"stop", stop}, {"snapshot", take_snapshot}};

static bool open_control(struct live_dump *dump) {
    struct messages *messages = &dump->request->messages;
    int error = eaccess(dump->path, W_OK) ? errno : 0;
    if (error == ENOENT)
        return fail(messages, "cannot open %s: %s", dump->path, strerror(error));
    error = error ?: -control_open(&dump->control, dump->path);
    if (error && error != ENOENT)
        return fail(messages, "cannot control %s: %s; that takes the right to write it", dump->path,
                    strerror(error));
    if (error || !dump_is_live(dump->path))
        return fail(messages, "%s is not live: no program is recording to it", dump->path);
    processes_list_living(&dump->processes);
    return true;
}

static bool control_dump(struct request *request, const struct action *action, const char *path) {
    struct live_dump dump = {.request = request, .path = path, .processes.dump_path = path};
    bool is_done = open_control(&dump) && action->act(&dump);
    processes_free(&dump.processes);
    control_close(&dump.control);
    return is_done;
}

static int run(struct request *request) {
    const struct action *action = NULL;
    for (size_t i = 0; request->operands.count && i < COUNT_OF(actions); i++)
        if (strcmp(request->operands.items[0], actions[i].name) == 0)
            action = &actions[i];
    if (!action)
        return USAGE_ERROR(request, "ctl needs status, start, stop or snapshot%s%s",
                           request->operands.count ? ", not " : "",
                           request->operands.count ? request->operands.items[0] : "");
    if (request->output_path && action->act != take_snapshot)
        return USAGE_ERROR(request, "-o is for snapshot; to name the live dump: fprof ctl %s %s",
                           action->name, request->output_path);
    if (request->output_path && strcmp(request->output_path, "-") == 0)
        return USAGE_ERROR(request, "a snapshot must be a file");
    struct inputs inputs = {0};
    inputs_find(&inputs, request->operands.items + 1, request->operands.count - 1,
                &request->messages);
    int status = STATUS_OK;
    if (request->output_path && inputs.paths.count > 1)
        status = USAGE_ERROR(request, "-o names one snapshot, but there are %zu dumps",
                             inputs.paths.count);
    ARRAY_EACH(path, inputs.paths)
        if (status != STATUS_USAGE && !control_dump(request, action, *path))
            status = STATUS_FAILED;
    inputs_free(&inputs);
    return status;
}

const struct command ctl_command = {
    .name = "ctl",
    .bit = FOR_CTL,
    .operands = "status|start|stop|snapshot [DUMP...]",
    .summary = "Show, start or stop a live recording, or save a snapshot of it",
    .example = "fprof ctl snapshot -o slow.fprof server.fprof",
    .run = run,
};
