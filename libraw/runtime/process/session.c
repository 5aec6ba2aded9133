#include "libraw/runtime/process/session.h"

#include "libraw/config/settings.h"
#include "libraw/runtime/clock/timer.h"
#include "libraw/runtime/ids/registry.h"
#include "libraw/runtime/process/process.h"
#include "libraw/runtime/support/warning.h"
#include "libraw/runtime/thread/thread_pool.h"
#include "libraw/store/salvage.h"
#include "libraw/store/spool_writer.h"

static struct {
    _Atomic uint32_t serial;
    uint32_t last_serial;
    _Atomic bool is_late;
    bool is_over;    // neither this process nor a child starts a session by itself
    bool is_default; // rather than one of fprof_open
    bool has_file;   // in a forked child, even before it has a session
    struct dump_file file;
    struct spool_writer spool;
} session;

uint32_t session_serial(void) {
    return session.serial;
}

bool session_is_late(void) {
    return session.is_late;
}

void session_mirror_catalog(void) {
    if (session.serial)
        spool_writer_mirror(&session.spool, registry_catalog());
}

void session_mirror_process(void) {
    if (session.serial) {
        session.spool.header->switches = process.switches;
        session.spool.header->process.clock_stalled = process.facts.clock_stalled;
        memcpy(session.spool.header->process.name, process.facts.name, sizeof process.facts.name);
    }
}

struct spool_block *session_add_block(struct spool_block *old) {
    return spool_writer_add_block(&session.spool, old);
}

static int write_process(enum ending ending, uint32_t code) {
    process.facts.ending = ending;
    process.facts.ending_code = code;
    struct encoder *encoder = process_take_encoder();
    int error =
        dump_file_append(&session.file, encode_process(encoder, &process.facts, registry_catalog()),
                         ending == ENDING_NONE ? APPEND_PLAIN : APPEND_ENDING, NULL);
    process_return_encoder(encoder);
    return error;
}

static void sweep(void) {
    if (session.file.is_regular) {
        struct encoder *encoder = process_take_encoder();
        salvage_sweep(&session.file, encoder, NULL);
        process_return_encoder(encoder);
    }
}

static void release(void) {
    session.serial = 0;
    session.is_over = true;
    spool_writer_release(&session.spool);
    if (session.has_file)
        dump_file_close(&session.file);
    session.has_file = false;
    process_move_gate();
}

static uint32_t code_of_cut(int error) {
    return error == DUMP_AT_MAX_SIZE ? 0 : (uint32_t)-error;
}

// Of the processes under one `record`, only the first to fail speaks.
static bool is_first_to_warn(int error) {
    if (!process.under_record || !session.is_default || !session.file.is_regular)
        return true;
    char note[32];
    struct packer text = packer_over(note, sizeof note);
    pack_decimal(&text, process.facts.pid);
    pack_text(&text, " ");
    pack_decimal(&text, code_of_cut(error));
    struct path path;
    KERNEL(SYS_mkdirat, AT_FDCWD, path_join(&path, session.file.path.text, LIVE_SUFFIX), 0777);
    path_join(&path, session.file.path.text, LIVE_SUFFIX WARNED_FILE);
    return KERNEL(SYS_symlinkat, packer_text(&text), AT_FDCWD, path.text) != -EEXIST;
}

static void warn_of(int error) {
    swallow_signal_of(error == -EFBIG ? error : 0);
    if (is_first_to_warn(error))
        WARN("cannot write ", session.file.path.text, ": ", dump_error_text(error),
             "; the program goes on unrecorded");
}

void session_fail(int error) {
    process_lock();
    if (session.serial) {
        uint32_t code = code_of_cut(error);
        session.spool.header->process.ending_code = code;
        session.spool.header->process.ending = ENDING_CUT;
        warn_of(error);
        spool_writer_remove(&session.spool);
        sweep();
        write_process(ENDING_CUT, code);
        release();
    }
    process_unlock();
}

void session_append(uint32_t serial, struct piece frame) {
    process_lock();
    if (serial && serial == session.serial) {
        int error =
            dump_file_append(&session.file, frame, session.is_late ? APPEND_LATE : APPEND_PLAIN,
                             session.spool.header);
        if (error)
            session_fail(error);
    }
    process_unlock();
}

static void describe_process(struct process_facts *facts) {
    facts->key = unique_key();
    facts->pid = (uint32_t)KERNEL(SYS_getpid);
    facts->parent_pid = (uint32_t)KERNEL(SYS_getppid);
    facts->ending = ENDING_NONE;
    if (!*facts->command) {
        char words[MAX_PATH_BYTES + 1] = "";
        size_t size = kernel_read_file("/proc/self/cmdline", words, sizeof words);
        quote_command(facts->command, sizeof facts->command, words, size);
    }
    if (!*facts->name)
        copy_string(facts->name, sizeof facts->name, program_invocation_short_name ?: "");
}

static int open_file(const char *path, enum dump_claim claim) {
    // A forked child keeps its parent's dump, unless %p gives it one of its own.
    if (session.has_file && strcmp(path, session.file.path.text) == 0)
        return 0;
    if (session.has_file)
        dump_file_close(&session.file);
    struct run_facts run = {0};
    run_facts_start(&run);
    memcpy(run.command, process.facts.command, sizeof run.command);
    session.file.max_size = process.max_size;
    struct encoder *encoder = process_take_encoder();
    int error = dump_file_open(&session.file, path, claim, encoder, &run);
    process_return_encoder(encoder);
    session.has_file = !error;
    return error;
}

static void start(const char *path, enum dump_claim claim) {
    describe_process(&process.facts);
    int error = open_file(path, claim);
    if (!error) {
        sweep();
        if (!spool_writer_open(&session.spool, session.file.is_regular ? path : NULL,
                               process.facts.key))
            error = -ENOMEM;
    }
    if (error) {
        warn_of(error);
        release();
        return;
    }
    session.spool.header->process = process.facts;
    session.spool.header->magic = SPOOL_MAGIC;
    session.serial = ++session.last_serial;
    session_mirror_process();
    session_mirror_catalog();
    timer_start();
    process_move_gate();
    if ((error = write_process(ENDING_NONE, 0)))
        session_fail(error);
}

static void start_at(const char *pattern, const char *directory, enum dump_claim claim) {
    struct path path;
    const char *problem = dump_path_expand(&path, pattern, directory, (uint32_t)KERNEL(SYS_getpid),
                                           *process.rank ? process.rank : NULL);
    if (problem) {
        WARN("cannot write ", pattern, ": ", problem, "; the program goes on unrecorded");
        release();
    } else {
        start(path.text, claim);
    }
}

void session_open_default(void) {
    if (session.serial || session.is_over || process.is_forbidden)
        return;
    if (session.has_file && !session.is_default) {
        struct path inherited = session.file.path;
        start(inherited.text, CLAIM_JOIN);
    } else {
        session.is_default = true;
        start_at(process.pattern.text, process.directory.text,
                 process.under_record ? CLAIM_JOIN : CLAIM_EITHER);
    }
}

bool session_open(const char *pattern) {
    if (process.is_forbidden)
        return false;
    struct path directory = {"."};
    KERNEL(SYS_getcwd, directory.text, sizeof directory.text);
    process_lock();
    session_close();
    session.is_default = session.is_over = false;
    start_at(pattern, directory.text, CLAIM_EITHER);
    process.active_since = timer_now();
    bool opened = session.serial;
    process_unlock();
    return opened;
}

static void write_everything(enum ending ending, uint32_t code) {
    thread_pool_write_others();
    int error = session.serial ? write_process(ending, code) : 0;
    if (error) {
        session_fail(error);
    } else if (session.serial && ending != ENDING_NONE) {
        spool_writer_remove(&session.spool);
        sweep();
    }
}

void session_flush(void) {
    process_lock();
    if (!session.is_late)
        write_everything(ENDING_NONE, 0);
    process_unlock();
}

void session_close(void) {
    process_lock();
    process_move_gate();
    write_everything(ENDING_CLOSED, 0);
    release();
    process_unlock();
}

void session_finish(int status) {
    process_lock();
    if (session.serial && !session.is_late) {
        session.is_late = true;
        process_move_gate(); // the other threads now wait for the lock
        write_everything(ENDING_EXITED, (uint32_t)status & 0xff);
    }
    process_unlock();
}

void session_after_fork(void) {
    // Another thread of the parent may have been changing these mappings, so they are left alone.
    session.spool = (struct spool_writer){0};
    session.serial = 0;
    session.is_late = false;
}
