#include "libraw/runtime/clock/timer.h"

#include "libraw/format/packer.h"
#include "libraw/runtime/clock/vdso.h"
#include "libraw/runtime/hooks/hook_cost.h"
#include "libraw/runtime/process/process.h"
#include "libraw/runtime/process/session.h"

enum {
    MIN_RATE_NS = 100000, // two readings agree within about 30 ns
    STALLED_NS = 250000000,
    STALLED_TICKS = 20,
};

static struct {
    enum clock_source source;
    int (*clock_gettime)(clockid_t, struct timespec *);
    uint64_t scale;
    const struct ticker_page *ticker;
    _Atomic bool sampled;
} timer;

uint64_t monotonic_ns(void) {
    struct timespec now;
    if (timer.clock_gettime && timer.clock_gettime(CLOCK_MONOTONIC, &now) == 0)
        return timespec_ns(now);
    return kernel_clock_ns(CLOCK_MONOTONIC);
}

static uint64_t precise_ticks(void) {
    return timer.source == CLOCK_SOURCE_COUNTER ? counter_read() : monotonic_ns();
}

// The tightest of three tries, as any one may be interrupted.
static struct anchor read_anchor(void) {
    struct anchor best = {0};
    uint64_t best_width = UINT64_MAX;
    if (timer.source == CLOCK_SOURCE_MONOTONIC) {
        best.ticks = best.ns = monotonic_ns();
        return best;
    }
    for (int i = 0; i < 3; i++) {
        uint64_t before = counter_read(), ns = monotonic_ns(), width = counter_read() - before;
        if (width < best_width) {
            best = (struct anchor){before + width / 2, ns};
            best_width = width;
        }
    }
    return best;
}

// Returns 0 if the anchors are too close to tell.
static uint64_t scale_between(struct anchor first, struct anchor last) {
    if (last.ns < first.ns + MIN_RATE_NS || last.ticks <= first.ticks)
        return 0;
    return (uint64_t)(((unsigned __int128)(last.ns - first.ns) << SCALE_SHIFT) /
                      (last.ticks - first.ticks));
}

void timer_configure(void) {
    timer.source = clock_source_choose();
    timer.clock_gettime = (int (*)(clockid_t, struct timespec *))vdso_find(VDSO_CLOCK_GETTIME);
}

// It lies beside the dump of `record`, whichever dump the program has opened.
static void join_ticker(void) {
    struct path dump, path;
    dump_path_expand(&dump, process.pattern.text, process.directory.text, 0, NULL);
    int fd = kernel_open(path_join(&path, dump.text, LIVE_SUFFIX TICKER_FILE), O_RDONLY);
    if (fd < 0)
        return;
    const struct ticker_page *ticker =
        kernel_map(NULL, sizeof *ticker, PROT_READ, MAP_SHARED, fd, 0);
    kernel_close(fd);
    if (ticker && ticker->clock_source == timer.source) {
        timer.ticker = ticker;
        hot.ticker = &ticker->ticks;
        timer.sampled = true;
    }
}

void timer_start(void) {
    if (timer.scale)
        return;
    for (struct anchor first = read_anchor(); !timer.scale;)
        timer.scale = scale_between(first, read_anchor());
    if (process.under_record)
        join_ticker();
    timer_check_ticker();
}

void timer_check_ticker(void) {
    if (!timer.sampled)
        return;
    uint64_t now = precise_ticks(), ticked = timer.ticker->ticks;
    uint64_t lag_ns = now > ticked ? ticks_to_ns(now - ticked, timer.scale) : 0;
    bool stalled = lag_ns > STALLED_NS + (uint64_t)STALLED_TICKS * timer.ticker->tick_ns;
    if (stalled || ticked == TICKER_STOPPED) {
        process_lock();
        timer.sampled = false;
        process.facts.clock_stalled |= stalled || timer.ticker->has_failed;
        session_mirror_process();
        process_move_gate();
        process_unlock();
    }
}

uint64_t timer_now(void) {
    uint64_t ticked = timer.sampled ? timer.ticker->ticks : TICKER_STOPPED;
    return ticked == TICKER_STOPPED ? precise_ticks() : ticked;
}

enum mode timer_mode(void) {
    if (timer.sampled)
        return MODE_SAMPLED;
    return timer.source == CLOCK_SOURCE_COUNTER ? MODE_COUNTER : MODE_MONOTONIC;
}

void timer_begin_frame(struct frame_facts *facts, uint64_t base) {
    enum mode mode = timer_mode();
    facts->scale = facts->scale ?: timer.scale;
    facts->clock_source = timer.source;
    facts->tick_ns = mode == MODE_SAMPLED ? timer.ticker->tick_ns : 0;
    facts->hook_cost = hook_cost(mode);
    struct anchor now = read_anchor();
    facts->start_ns = now.ns - (now.ticks > base ? ticks_to_ns(now.ticks - base, facts->scale) : 0);
}

void timer_end_frame(struct frame_facts *facts, uint64_t base) {
    uint64_t scale = scale_between((struct anchor){base, facts->start_ns}, read_anchor());
    facts->scale = scale ?: facts->scale;
}
