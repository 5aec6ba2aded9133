#include "libraw/runtime/process/process.h"

#include <linux/futex.h>
#include <sys/auxv.h>

#include "libraw/config/settings.h"
#include "libraw/runtime/clock/timer.h"
#include "libraw/runtime/ids/registry.h"
#include "libraw/runtime/process/session.h"
#include "libraw/runtime/support/warning.h"
#include "libraw/store/dump_file.h"

enum { UNLOCKED, LOCKED, CONTENDED };

struct hot hot;
struct process process;
struct process_page process_page;

bool process_is_prepared(void) {
    return process_page.pid == KERNEL(SYS_getpid);
}

void process_lock(void) {
    _Atomic uint32_t *lock = &process_page.lock;
    uint32_t unlocked = UNLOCKED;
    if (local.lock_depth++ || atomic_compare_exchange_strong(lock, &unlocked, LOCKED))
        return;
    while (atomic_exchange(lock, CONTENDED) != UNLOCKED)
        KERNEL(SYS_futex, lock, FUTEX_WAIT_PRIVATE, CONTENDED);
}

void process_unlock(void) {
    _Atomic uint32_t *lock = &process_page.lock;
    if (--local.lock_depth == 0 && atomic_exchange(lock, UNLOCKED) == CONTENDED)
        KERNEL(SYS_futex, lock, FUTEX_WAKE_PRIVATE, 1);
}

void process_move_gate(void) {
    process_page.gate = process.last_gate += GATE_STEP;
}

static void warn_of_variable(const char *name, const char *wanted) {
    WARN(name, " is ignored: it must be ", wanted, ", not ", setting(name));
}

static void configure(void) {
    process.configured = true;
    process.is_forbidden = getauxval(AT_SECURE);
    if (process.is_forbidden)
        return;
    warning_note_stderr();
    // The program may change directory before its first call.
    if (KERNEL(SYS_getcwd, process.directory.text, sizeof process.directory.text) < 0)
        path_join(&process.directory, ".", "");
    path_join(&process.pattern, setting("FPROF_OUT") ?: DEFAULT_DUMP, "");
    process.under_record = dump_is_of_record();
    const char *rank = rank_of_process().number;
    if (rank && !process.under_record)
        copy_string(process.rank, sizeof process.rank, rank);
    process.active = !setting_is_on("FPROF_PAUSED");
    const char *max_size = setting("FPROF_MAX_SIZE");
    if (max_size && !parse_size(max_size, &process.max_size))
        warn_of_variable("FPROF_MAX_SIZE", WANTED_SIZE);
    if (!clock_source_is_valid())
        warn_of_variable("FPROF_CLOCK_SOURCE", WANTED_CLOCK_SOURCE);
    timer_configure();
}

void process_prepare(void) {
    if (process_page.pid)
        return;
    KERNEL(SYS_madvise, &process_page, sizeof process_page, MADV_WIPEONFORK);
    process_lock();
    if (!process_page.pid) {
        if (process.configured) {
            session_after_fork();
            registry_after_fork();
        } else {
            configure();
        }
        process.lineage++;
        process.active_since = process.fork_ticks ?: timer_now();
        process.fork_ticks = 0;
        process_move_gate();
        process_page.pid = (uint32_t)KERNEL(SYS_getpid);
    }
    process_unlock();
}

void process_set_active(bool active) {
    process_lock();
    if (active != process.active && !process.is_forbidden) {
        process.active = active;
        process.active_since = timer_now();
        process.switch_ticks[process.switches++ % SWITCH_HISTORY] = process.active_since;
        session_mirror_process();
        process_move_gate();
    }
    process_unlock();
}

struct encoder *process_take_encoder(void) {
    // Others wait for the lock with an encoder in hand, so one is kept for the lock's holder.
    for (int count = local.lock_depth ? MAX_ENCODERS : MAX_ENCODERS - 1;;) {
        for (int i = 0; i < count; i++)
            if (!process_page.encoder_taken[i] &&
                !atomic_exchange(&process_page.encoder_taken[i], true))
                return &process_page.encoders[i];
        KERNEL(SYS_nanosleep, &(struct timespec){.tv_nsec = 50000});
    }
}

void process_return_encoder(struct encoder *encoder) {
    process_page.encoder_taken[encoder - process_page.encoders] = false;
}
