#include "libraw/runtime/process/changes.h"

#include "libraw/runtime/clock/timer.h"
#include "libraw/runtime/ids/registry.h"
#include "libraw/runtime/process/process.h"
#include "libraw/runtime/process/session.h"
#include "libraw/runtime/support/gate.h"
#include "libraw/runtime/support/halt.h"
#include "libraw/runtime/support/warning.h"

bool process_is_prepared(void) {
    return process_page.pid == KERNEL(SYS_getpid);
}

static void begin_life(void) {
    if (process.is_configured) {
        session_after_fork();
        registry_after_fork();
        halt_after_fork();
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

static void switch_at(bool is_on, uint64_t ticks) {
    struct switches *switches = &process.switches;
    if (is_on == switches->is_on || process.is_forbidden)
        return;
    switches->is_on = is_on;
    switches->on_since = switches->ticks[switches->count++ % SWITCH_HISTORY] = ticks;
    session_mirror_process();
    gate_move();
}

void process_switch(bool is_on) {
    switch_at(is_on, timer_now());
}

// An idle process hears of an order late, and dates it back.
static void obey_order(void) {
    struct control_order order = control_last_order(&run_page.control);
    if (!order.count || order.count == process.obeyed_orders)
        return;
    uint64_t ticks = timer_ticks_at(order.time_ns), earliest = process.switches.on_since;
    switch_at(order.starts, ticks > earliest ? ticks : earliest);
    process.obeyed_orders = order.count;
    session_mirror_process();
}

void process_follow_run(void) {
    obey_order();
    registry_skip(session_next_skip);
    process_check_toggle();
}

void process_check_toggle(void) {
    if (!process.toggle_handler ||
        process.toggle_handler == process_signal_handler(process.settings.toggle_signal))
        return;
    process.toggle_handler = 0;
    const char *reason = "the program has taken the toggle signal for itself, so that toggles "
                         "nothing; use fprof ctl start and fprof ctl stop";
    WARN(reason);
    session_write_notice(NOTICE_OTHER, 0, NULL, reason);
}
