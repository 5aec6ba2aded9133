#include "libraw/runtime/process/changes.h"

#include "libraw/runtime/clock/timer.h"
#include "libraw/runtime/ids/registry.h"
#include "libraw/runtime/process/process.h"
#include "libraw/runtime/process/session.h"
#include "libraw/runtime/support/gate.h"

bool process_is_prepared(void) {
    return process_page.pid == KERNEL(SYS_getpid);
}

static void begin_life(void) {
    if (process.is_configured) {
        session_after_fork();
        registry_after_fork();
    } else {
        process_configure();
    }
    process.lineage++;
    process.switches.on_since = process.fork_ticks ?: timer_now();
    process.fork_ticks = 0;
    gate_move();
    process_page.pid = (uint32_t)KERNEL(SYS_getpid);
}

void process_prepare(void) {
    if (!process_page.pid) {
        KERNEL(SYS_madvise, &process_page, sizeof process_page, MADV_WIPEONFORK);
        process_lock();
        if (!process_page.pid)
            begin_life();
        process_unlock();
    }
    enum ticker_news news = timer_check_ticker();
    if (news != TICKER_UNCHANGED) {
        process_lock();
        process.facts.clock_stalled |= news == TICKER_STALLED;
        session_mirror_process();
        gate_move();
        process_unlock();
    }
}

void process_switch(bool is_on) {
    struct switches *switches = &process.switches;
    if (is_on == switches->is_on || process.is_forbidden)
        return;
    switches->is_on = is_on;
    switches->on_since = switches->ticks[switches->count++ % SWITCH_HISTORY] = timer_now();
    session_mirror_process();
    gate_move();
}
