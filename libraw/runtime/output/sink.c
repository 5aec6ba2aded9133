#include "libraw/runtime/output/sink.h"

#include "libraw/os/kernel.h"
#include "libraw/runtime/ids/catalog_writer.h"
#include "libraw/runtime/support/gate.h"
#include "libraw/store/salvage.h"

static void sweep(struct sink *sink) {
    if (sink->file.is_regular)
        salvage_sweep(&sink->file, &process_page.locked_encoder, NULL);
}

static int open_file(struct sink *sink, const char *path, enum dump_claim claim,
                     const struct process_facts *process) {
    // A forked child keeps its parent's dump, unless %p gives it one of its own.
    if (sink->has_file && strcmp(path, sink->file.path.text) == 0)
        return 0;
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

int sink_open(struct sink *sink, const char *path, enum dump_claim claim,
              const struct process_facts *process) {
    int error = open_file(sink, path, claim, process);
    if (error)
        return error;
    sweep(sink);
    if (!spool_writer_open(&sink->spool, sink->file.is_regular ? path : NULL, process->key))
        return -ENOMEM;
    sink->spool.header->process = *process;
    sink->spool.header->magic = SPOOL_MAGIC;
    catalog_writer_mirror_to(&sink->spool);
    gate_move();
    if (!sink->file.is_regular || control_join(&sink->control, path, &run_page) != 0)
        leave_run(sink);
    return 0;
}

int sink_append(struct sink *sink, struct piece frame, enum append_kind kind) {
    return dump_file_append(&sink->file, frame, kind, sink->spool.header);
}

int sink_write_process(struct sink *sink, const struct process_facts *process) {
    return sink_append(sink,
                       encode_process(&process_page.locked_encoder, process, catalog_writer_view()),
                       process->ending == ENDING_NONE ? APPEND_PLAIN : APPEND_ENDING);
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
