#include "libraw/runtime/clock/timer.h"

#include "libraw/config/dump_path.h"
#include "libraw/format/packer.h"
#include "libraw/runtime/clock/vdso.h"
#include "libraw/store/ticker_page.h"

enum {
    MIN_RATE_NS = 100000, // two readings agree within about 30 ns
    STALLED_NS = 250000000,
    STALLED_TICKS = 20,
};

// One moment on both clocks.
struct clock_pair {
    uint64_t ticks, ns;
};

const _Atomic uint64_t *sampled_ticks;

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
static struct clock_pair read_clock_pair(void) {
    struct clock_pair best = {0};
    uint64_t best_width = UINT64_MAX;
    if (timer.source == CLOCK_SOURCE_MONOTONIC) {
        best.ticks = best.ns = monotonic_ns();
        return best;
    }
    for (int i = 0; i < 3; i++) {
        uint64_t before = counter_read(), ns = monotonic_ns(), width = counter_read() - before;
        if (width < best_width) {
            best = (struct clock_pair){before + width / 2, ns};
            best_width = width;
        }
    }
    return best;
}

// Returns 0 if the moments are too close to tell.
static uint64_t scale_between(struct clock_pair first, struct clock_pair last) {
    if (last.ns < first.ns + MIN_RATE_NS || last.ticks <= first.ticks)
        return 0;
    return (uint64_t)(((unsigned __int128)(last.ns - first.ns) << SCALE_SHIFT) /
                      (last.ticks - first.ticks));
}

void timer_configure(enum clock_source source) {
    timer.source = source;
    timer.clock_gettime = (int (*)(clockid_t, struct timespec *))vdso_find(VDSO_CLOCK_GETTIME);
}

static void join_ticker(const char *dump) {
    struct path path;
    int fd = kernel_open(path_join(&path, dump, LIVE_SUFFIX TICKER_FILE), O_RDONLY);
    if (fd < 0)
        return;
    const struct ticker_page *ticker =
        kernel_map(NULL, sizeof *ticker, PROT_READ, MAP_SHARED, fd, 0);
    kernel_close(fd);
    if (ticker && ticker->clock_source == timer.source) {
        timer.ticker = ticker;
        sampled_ticks = &ticker->ticks;
        timer.sampled = true;
    }
}

enum ticker_news timer_start(const char *dump_of_record) {
    if (timer.scale)
        return TICKER_UNCHANGED;
    for (struct clock_pair first = read_clock_pair(); !timer.scale;)
        timer.scale = scale_between(first, read_clock_pair());
    if (dump_of_record)
        join_ticker(dump_of_record);
    return timer_check_ticker();
}

enum ticker_news timer_check_ticker(void) {
    if (!timer.sampled)
        return TICKER_UNCHANGED;
    uint64_t now = precise_ticks(), ticked = timer.ticker->ticks;
    uint64_t lag_ns = now > ticked ? ticks_to_ns(now - ticked, timer.scale) : 0;
    bool stalled = lag_ns > STALLED_NS + (uint64_t)STALLED_TICKS * timer.ticker->tick_ns;
    if (!stalled && ticked != TICKER_STOPPED)
        return TICKER_UNCHANGED;
    timer.sampled = false;
    return stalled || timer.ticker->has_failed ? TICKER_STALLED : TICKER_ENDED;
}

uint64_t timer_now(void) {
    uint64_t ticked = timer.sampled ? timer.ticker->ticks : TICKER_STOPPED;
    return ticked == TICKER_STOPPED ? precise_ticks() : ticked;
}

uint64_t timer_ticks_at(uint64_t ns) {
    uint64_t now = timer_now(), now_ns = monotonic_ns();
    unsigned __int128 age_ns = now_ns > ns ? now_ns - ns : 0;
    unsigned __int128 age = (age_ns << SCALE_SHIFT) / timer.scale;
    return age < now ? now - (uint64_t)age : 0;
}

uint64_t timer_ns_of(uint64_t ticks) {
    return ticks_to_ns(ticks, timer.scale);
}

enum mode timer_mode(void) {
    if (timer.sampled)
        return MODE_SAMPLED;
    return timer.source == CLOCK_SOURCE_COUNTER ? MODE_COUNTER : MODE_MONOTONIC;
}

void timer_begin_frame(struct frame_facts *facts, uint64_t base) {
    facts->scale = facts->scale ?: timer.scale;
    facts->clock_source = timer.source;
    facts->tick_ns = timer.sampled ? timer.ticker->tick_ns : 0;
    struct clock_pair now = read_clock_pair();
    facts->start_ns = now.ns - (now.ticks > base ? ticks_to_ns(now.ticks - base, facts->scale) : 0);
}

void timer_end_frame(struct frame_facts *facts, uint64_t base) {
    uint64_t scale = scale_between((struct clock_pair){base, facts->start_ns}, read_clock_pair());
    facts->scale = scale ?: facts->scale;
}
