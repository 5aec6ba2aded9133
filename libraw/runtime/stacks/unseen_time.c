#include "libraw/runtime/stacks/unseen_time.h"

#include "libraw/runtime/clock/timer.h"
#include "libraw/runtime/process/session.h"

// Shorter gaps are mostly our own way into the slow path, and a few long ones are preemptions.
enum { LEAST_GAP_NS = 20000, LEAST_GAPS = 16, LEAST_PERCENT = 5 };

static struct {
    uint32_t session;
    uint64_t since, ticks, gaps;
    bool is_said;
} doubt;

void unseen_time_add(const struct thread *thread) {
    if (!thread_is_recording(thread))
        return;
    uint64_t last = thread->base;
    if (thread->position != thread->block->start)
        last += (uint32_t)thread->block->ring[(thread->position - 1) % RING_SLOTS];
    if (thread->now < last || timer_ns_of(thread->now - last) < LEAST_GAP_NS)
        return;
    process_lock();
    if (doubt.session != thread->session)
        doubt = (__typeof__(doubt)){.session = thread->session, .since = last};
    doubt.ticks += thread->now - last;
    if (++doubt.gaps >= LEAST_GAPS && !doubt.is_said &&
        doubt.ticks / LEAST_PERCENT > (thread->now - doubt.since) / 100) {
        doubt.is_said = true;
        session_write_notice(NOTICE_UNSEEN_SWITCHES, 0, NULL,
                             "call fprof_switch_stack before each switch");
    }
    process_unlock();
}
