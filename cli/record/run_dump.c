#include "cli/record/run_dump.h"

#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include "libraw/config/quote.h"
#include "libraw/os/kernel.h"

bool run_dump_open(struct run_dump *dump, const char *path, pid_t program,
                   struct request *request) {
    struct run_facts *run = &dump->run;
    run_facts_start(run);
    run->pid = (uint32_t)program;
    run->has_recorder = true;
    ARRAY_EACH(word, request->operands)
        quote_command(run->command, sizeof run->command, *word, strlen(*word) + 1);
    dump->file.max_size = request->record.settings.max_size;
    dump->file.keep_last = request->record.settings.keep_last;
    int error = dump_file_open(&dump->file, path, CLAIM_NEW, &dump->encoder, run);
    if (!error)
        return true;
    encoder_release(&dump->encoder);
    return fail(&request->messages, "cannot write %s: %s; choose another dump with -o", path,
                dump_error_text(error));
}

bool run_dump_append(void *context, struct piece frame) {
    struct run_dump *dump = context;
    dump->append_error = dump_append(&dump->file, frame, APPEND_LASTING);
    return !dump->append_error;
}

bool run_dump_append_events(struct run_dump *dump, struct piece frame) {
    return dump_append(&dump->file, frame, APPEND_PLAIN) == 0;
}

struct run_dump_room run_dump_room(const struct run_dump *dump) {
    const struct dump_file *file = &dump->file;
    struct statvfs disk = {0};
    struct stat status = {0};
    statvfs(file->path.text, &disk);
    stat(file->path.text, &status);
    uint64_t limit = MINIMUM(file->max_size ?: UINT64_MAX, kernel_limit(RLIMIT_FSIZE));
    return (struct run_dump_room){disk.f_blocks ? disk.f_bavail * disk.f_frsize : UINT64_MAX,
                                  limit - MINIMUM(limit, (uint64_t)status.st_size)};
}

void run_dump_note_ending(struct run_dump *dump, int wait_status, uint64_t end_ns) {
    bool is_signaled = WIFSIGNALED(wait_status);
    dump->run.end_ns = end_ns;
    dump->run.ending = is_signaled ? ENDING_SIGNALED : ENDING_EXITED;
    dump->run.ending_code =
        (uint32_t)(is_signaled ? WTERMSIG(wait_status) : WEXITSTATUS(wait_status));
}

static void find_warner(struct run_dump *dump) {
    struct path path;
    char note[32] = "", *code;
    path_join(&path, dump->file.path.text, LIVE_SUFFIX WARNED_FILE);
    if (readlink(path.text, note, sizeof note - 1) < 0)
        return;
    unlink(path.text);
    struct process_facts *warner = &dump->warner;
    *warner = (struct process_facts){.key = unique_key(), .ending = ENDING_CUT, .name = "unknown"};
    warner->pid = (uint32_t)strtoul(note, &code, 10);
    warner->ending_code = (uint32_t)strtoul(code, NULL, 10);
}

void run_dump_salvage(struct run_dump *dump) {
    const struct run_facts *run = &dump->run;
    find_warner(dump);
    struct death death = {run->pid, run->ending == ENDING_SIGNALED ? run->ending_code : 0,
                          run->end_ns};
    salvage_sweep(&dump->file, &dump->encoder, &death);
    encoder_release(&dump->encoder); // under a limit on memory, the names need the room
}

void run_dump_append_ending(struct run_dump *dump) {
    dump->run.frames_before = dump_frame_count(&dump->file);
    run_dump_append(dump, encode_run(&dump->encoder, &dump->run));
}

void run_dump_close(struct run_dump *dump) {
    dump_file_close(&dump->file);
    encoder_release(&dump->encoder);
}
