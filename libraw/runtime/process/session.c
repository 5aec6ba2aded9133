#include "libraw/runtime/process/session.h"

#include <sys/auxv.h>

#include "libraw/config/environment.h"
#include "libraw/runtime/clock/timer.h"
#include "libraw/runtime/ids/registry.h"
#include "libraw/runtime/output/sink.h"
#include "libraw/runtime/process/process.h"
#include "libraw/runtime/support/gate.h"
#include "libraw/runtime/support/warning.h"
#include "libraw/store/last_resort.h"
#include "libraw/store/salvage.h"

static struct {
    _Atomic uint32_t serial;
    uint32_t last_serial;
    _Atomic int error; // noted, and not yet settled
    _Atomic bool is_late;
    bool is_over;    // neither this process nor a child starts a session by itself
    bool is_default; // rather than one of fprof_open
    struct sink sink;
} session;

uint32_t session_serial(void) {
    return session.error ? 0 : session.serial;
}

bool session_is_late(void) {
    return session.is_late;
}

void session_fail(int error) {
    if (session.serial)
        atomic_compare_exchange_strong(&session.error, &(int){0}, error);
}

static uint32_t code_of_cut(int error) {
    return error == DUMP_AT_MAX_SIZE ? 0 : (uint32_t)-error;
}

static void tell_record(int error) {
    struct notice_facts notice = {session.last_serial ? NOTICE_STOPPED : NOTICE_NOT_RECORDED,
                                  process.facts.pid, code_of_cut(error),
                                  (const char *)getauxval(AT_EXECFN), "it cannot write the dump"};
    last_resort_send(session.sink.file.path.text, setting(GUEST_KEY_VARIABLE), &notice);
}

// Of the processes under one `record`, only the first to fail speaks.
static bool is_first_to_warn(int error) {
    const struct dump_file *file = &session.sink.file;
    if (!process.under_record || !session.is_default || (session.serial && !file->is_regular))
        return true;
    char note[32];
    struct packer text = packer_over(note, sizeof note);
    pack_decimal(&text, process.facts.pid);
    pack_text(&text, " ");
    pack_decimal(&text, code_of_cut(error));
    struct path path;
    if (file->is_regular)
        KERNEL(SYS_mkdirat, AT_FDCWD, path_join(&path, file->path.text, LIVE_SUFFIX), 0777);
    path_join(&path, file->path.text, LIVE_SUFFIX WARNED_FILE);
    long result =
        file->is_regular ? KERNEL(SYS_symlinkat, packer_text(&text), AT_FDCWD, path.text) : error;
    if (result < 0 && result != -EEXIST)
        tell_record(error);
    return result != -EEXIST;
}

static void warn_unrecorded(const char *path, const char *cause) {
    WARN("cannot write ", path, ": ", cause, "; the program goes on unrecorded");
}

static void report_failure(int error) {
    struct sink *sink = &session.sink;
    process.facts.ending = ENDING_CUT;
    process.facts.ending_code = code_of_cut(error);
    if (session.serial) { // in case the process is killed in what follows
        sink->spool.header->process.ending_code = process.facts.ending_code;
        sink->spool.header->process.ending = ENDING_CUT;
    }
    swallow_signal_of(error == -EFBIG ? error : 0);
    if (is_first_to_warn(error))
        warn_unrecorded(sink->file.path.text, dump_error_text(error));
    if (session.serial) {
        sink_remove_spool(sink);
        sink_write_process(sink, &process.facts);
    }
}

// The one place where a session ends.
void session_close(void) {
    if (session.error)
        report_failure(session.error);
    session.serial = 0;
    session.error = 0;
    session.is_over = true;
    sink_close(&session.sink);
    gate_move();
}

void session_settle(void) {
    if (!session.error)
        return;
    process_lock();
    if (session.error)
        session_close();
    process_unlock();
}

void session_mirror_process(void) {
    if (!session.serial)
        return;
    struct spool_header *header = session.sink.spool.header;
    header->switches = process.switches.count;
    header->process.clock_stalled = process.facts.clock_stalled;
    header->is_recording = process.switches.is_on;
    header->obeyed_orders = process.obeyed_orders;
    memcpy(header->process.name, process.facts.name, sizeof process.facts.name);
}

struct spool_block *session_add_block(struct spool_block *old) {
    struct spool_block *block = spool_writer_add_block(&session.sink.spool, old);
    if (!block)
        session_fail(-ENOMEM);
    return block;
}

bool session_can_hand_over(uint32_t serial) {
    // The recorder cannot see what has had to go into private memory.
    return serial == session_serial() && !session.is_late && run_page.control.takes_blocks &&
           *session.sink.spool.name && !session.sink.spool.header->growth_error;
}

void session_ring_recorder(void) {
    control_ring_from(&session.sink.control, process.facts.key);
}

uint32_t session_next_skip(void) {
    return session.serial ? spool_take_skip_request(session.sink.spool.header) : 0;
}

void session_add_paused_sample(uint32_t id) {
    if (!session.serial)
        return;
    struct spool_header *header = session.sink.spool.header;
    spool_add_paused_sample(header, id);
    if (header->paused_sample_count % (PAUSED_SAMPLE_SLOTS / 4) == 0)
        session_ring_recorder();
}

void session_append(uint32_t serial, struct piece frame) {
    if (serial && serial == session_serial())
        session_fail(
            sink_append(&session.sink, frame, session.is_late ? APPEND_LATE : APPEND_PLAIN));
}

void session_write_notice(enum notice_kind kind, uint64_t number, const char *subject,
                          const char *reason) {
    struct notice_facts notice = {kind, process.facts.pid, number, subject, reason};
    session_append(session.serial, encode_notice(&process_page.locked_encoder, &notice));
}

void session_write_process(enum ending ending, uint32_t code) {
    if (!session_serial())
        return;
    process.facts.ending = ending;
    process.facts.ending_code = code;
    session_fail(sink_write_process(&session.sink, &process.facts));
    if (session_serial() && ending != ENDING_NONE)
        sink_remove_spool(&session.sink);
}

void session_begin_exit(void) {
    session.is_late = true;
}

// It lies beside the dump of `record`, whichever dump the program has opened.
static void start_timer(void) {
    struct path dump;
    bool has_ticker = process.under_record && !dump_path_expand(&dump, process.pattern.text,
                                                                process.directory.text, 0, NULL);
    process.facts.clock_stalled |= timer_start(has_ticker ? dump.text : NULL) == TICKER_STALLED;
}

static void start(const char *path, enum dump_claim claim) {
    process_describe();
    session.sink.file.max_size = process.settings.max_size;
    session.sink.file.keep_last = process.settings.keep_last;
    session.error = sink_open(&session.sink, path, claim, &process.facts);
    if (session.error)
        return;
    session.serial = ++session.last_serial;
    start_timer();
    session_mirror_process();
    gate_move();
    session_write_process(ENDING_NONE, 0);
}

static void start_at(const char *pattern, const char *directory, enum dump_claim claim) {
    struct path path;
    const char *problem = dump_path_expand(&path, pattern, directory, (uint32_t)KERNEL(SYS_getpid),
                                           *process.rank ? process.rank : NULL);
    session.is_over = problem != NULL;
    if (problem)
        warn_unrecorded(pattern, problem);
    else
        start(path.text, claim);
}

const struct dump_file *session_dump(void) {
    return session_serial() ? &session.sink.file : NULL;
}

void session_hold_files(void) {
    if (session.serial)
        spool_writer_hold(&session.sink.spool);
}

void session_open_default(void) {
    if (session.serial || session.error || session.is_over || process.is_forbidden)
        return;
    if (session.sink.has_file && !session.is_default) {
        struct path inherited = session.sink.file.path;
        start(inherited.text, CLAIM_JOIN);
    } else {
        session.is_default = true;
        start_at(process.pattern.text, process.directory.text,
                 process.under_record ? CLAIM_JOIN : CLAIM_EITHER);
    }
}

void session_open(const char *pattern) {
    if (process.is_forbidden)
        return;
    struct path directory = {"."};
    KERNEL(SYS_getcwd, directory.text, sizeof directory.text);
    session.is_default = false;
    start_at(pattern, directory.text, CLAIM_EITHER);
    process.switches.on_since = timer_now();
    if (registry_has_skipped())
        session_write_notice(NOTICE_OTHER, 0, NULL,
                             "this dump lacks the functions that fprof record had skipped");
}

void session_after_fork(void) {
    sink_after_fork(&session.sink);
    session.is_over |= session.error != 0;
    session.serial = 0;
    session.error = 0;
    session.is_late = false;
}
