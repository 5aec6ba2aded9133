#include "libraw/runtime/output/sink.h"

#include "libraw/os/kernel.h"
#include "libraw/runtime/ids/catalog_writer.h"
#include "libraw/runtime/support/gate.h"
#include "libraw/store/salvage.h"

static void sweep(struct sink *sink) {
    salvage_sweep(&sink->file, &process_page.locked_encoder, NULL);
}

static int open_file(struct sink *sink, const char *path, enum dump_claim claim,
                     const struct process_facts *process) {
    if (sink->has_file)
        dump_file_close(&sink->file);
    struct run_facts run = {0};
    run_facts_start(&run);
    memcpy(run.command, process->command, sizeof run.command);
    int error = dump_file_open(&sink->file, path, claim, &process_page.locked_encoder, &run);
    sink->has_file = !error;
    return error;
}

static void leave_run(struct sink *sink) {
    gate_move();
    kernel_map(&run_page, sizeof run_page, PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    sink->control = (struct control){0};
}

static void join_run(struct sink *sink, const char *path) {
    gate_move();
    if (!sink->file.is_regular || control_join(&sink->control, path, &run_page) != 0)
        leave_run(sink);
}

int sink_open(struct sink *sink, const char *path, enum dump_claim claim,
              const struct process_facts *process) {
    // A forked child keeps its parent's dump, unless %p gives it one of its own.
    bool is_inherited = sink->has_file && strcmp(path, sink->file.path.text) == 0;
    int error = is_inherited ? 0 : open_file(sink, path, claim, process);
    if (error)
        return error;
    const struct ledger *ledger = sink->file.ledger;
    sweep(sink);
    if (!spool_writer_create(&sink->spool, &sink->file, process))
        return -ENOMEM;
    catalog_writer_mirror_to(&sink->spool);
    // It also keeps the control page, which it may be unable to open, unless the run had closed.
    if (is_inherited && sink->control.page && ledger == sink->file.ledger)
        control_announce(&sink->control);
    else
        join_run(sink, path);
    return 0;
}

int sink_append(struct sink *sink, struct piece frame, enum append_kind kind) {
    return dump_append(&sink->file, frame, kind);
}

int sink_write_process(struct sink *sink, const struct process_facts *process) {
    struct piece frame =
        encode_process_record(&process_page.locked_encoder, process, catalog_writer_view(),
                              dump_frame_count(&sink->file));
    return sink_append(sink, frame,
                       process->ending == ENDING_NONE  ? APPEND_PLAIN
                       : process->ending == ENDING_CUT ? APPEND_NOTICE
                                                       : APPEND_ENDING);
}

void sink_remove_spool(struct sink *sink) {
    spool_writer_remove(&sink->spool);
    sweep(sink);
}

void sink_close(struct sink *sink) {
    catalog_writer_mirror_to(NULL);
    leave_run(sink);
    spool_writer_release(&sink->spool);
    if (sink->has_file)
        dump_file_close(&sink->file);
    sink->has_file = false;
}

void sink_after_fork(struct sink *sink) {
    // Another thread of the parent may have been changing these mappings, so they are left alone.
    catalog_writer_mirror_to(NULL);
    sink->spool = (struct spool_writer){0};
}
