#include "libraw/runtime/thread/slow_path.h"

#include <signal.h>

#include "libraw/runtime/clock/timer.h"
#include "libraw/runtime/process/changes.h"
#include "libraw/runtime/process/session.h"
#include "libraw/runtime/support/halt.h"
#include "libraw/runtime/thread/frame.h"
#include "libraw/runtime/thread/thread_pool.h"

// Takes over from the hooks.
static void load(struct thread *thread) {
    uint64_t cursor = thread_cache.cursor;
    if ((uint32_t)thread_cache.paused_cursor != NO_DEPTH) {
        thread->depth = (uint32_t)thread_cache.paused_cursor;
    } else {
        // A stale cursor was true once, so the later of it and the checkpoint is a fair start.
        if ((int32_t)((uint32_t)(cursor >> 32) - thread->position) > 0) {
            thread->position = (uint32_t)(cursor >> 32);
            thread->depth = (uint32_t)cursor;
        }
        if (thread_is_recording(thread)) // not in a forked child, whose ring is the parent's
            frame_replay(thread);
    }
    thread->now = timer_now();
}

// Marks the time that the slow path took, for readers to leave out. The events also fill the slot
// that an interrupted hook may be about to commit to, so that it tries again.
static void emit_stall(struct thread *thread) {
    thread_emit(thread, slot_for(CODE_STALL_BEGIN));
    thread->now = timer_now();
    thread_emit(thread, slot_for(CODE_STALL_END));
}

static enum mode mode_of(const struct thread *thread) {
    if (thread_is_recording(thread))
        return thread->clock_mode;
    return thread->state == THREAD_OFF ? MODE_OFF : MODE_PAUSED;
}

// Hands back to the hooks.
static void publish(struct thread *thread) {
    bool is_late = session_is_late();
    if (is_late && thread_is_bound(thread) && thread->position != thread->block->start)
        thread_flush(thread);
    else if (!is_late && thread_is_recording(thread) && thread_is_bound(thread))
        emit_stall(thread);
    struct thread_cache *cache = &thread_cache;
    cache->cursor = (uint64_t)thread->position << 32 | thread->depth;
    atomic_store_explicit(&thread->checkpoint, cache->cursor, memory_order_release);
    cache->paused_cursor = (cache->paused_cursor & ~(CURSOR_STEP - 1)) + CURSOR_STEP +
                           (thread_is_recording(thread) ? NO_DEPTH : thread->depth);
    cache->kept_calls = (int32_t)thread->kept_calls;
    cache->base = thread->base;
    cache->ring = thread->block ? (uint64_t *)thread->block->ring : NULL;
    cache->calls = thread->calls;
    cache->capacity = thread->capacity;
    cache->stack_low = thread->hook_stack.low;
    cache->stack_size = thread->hook_stack.high - thread->hook_stack.low;
    if (thread->calls) // odd, so that it is no exit's stack pointer
        thread->calls[0].stack_pointer = thread->hook_stack.high | 1;
    cache->is_watched = thread_is_watched(thread);
    if (thread->gate && !(is_late && thread_is_recording(thread)))
        cache->key = thread->gate + mode_of(thread);
}

static void retire(struct thread *thread, void *argument) {
    (void)argument;
    thread_pool_retire(thread);
}

static void on_thread_exit(void *thread) {
    (void)thread;
    slow_path(retire, NULL);
}

struct request {
    slow_job *job;
    void *argument;
};

static void run_job(void *argument) {
    const struct request *request = argument;
    struct thread *thread = thread_cache.thread;
    int saved_errno = errno;
    process_prepare();
    thread_pool_register(thread, on_thread_exit);
    load(thread);
    request->job(thread, request->argument);
    publish(thread);
    session_settle();
    errno = saved_errno;
}

// A program may catch its own stack overflow, but not while SIGSEGV is blocked. So if the stack is
// nearly full, we fault now. Reading harms nothing, even where a small stack has no guard page.
static __attribute__((noinline)) void provoke_stack_overflow(void) {
    volatile char room[512];
    __asm__ volatile("" : : "r"(room) : "memory");
    (void)room[0];
}

static void run_job_saving_registers(void *request) {
    call_saving_registers(request, run_job);
}

static void run(void (*runner)(void *), struct request request) {
    if (thread_cache.in_slow_path)
        return;
    provoke_stack_overflow();
    if (!halt_enter_slow_path()) {
        thread_cache.key = gate_now() + MODE_OFF;
        return;
    }
    uint64_t all = UINT64_MAX, previous = 0;
    KERNEL(SYS_rt_sigprocmask, SIG_SETMASK, &all, &previous, sizeof all);
    // Should libc call back into instrumented code, those hooks now do nothing.
    thread_cache.in_slow_path = true;
    thread_cache.key = NO_KEY;
    if (thread_cache.thread || (thread_cache.thread = thread_pool_take()))
        call_on_stack(&request, runner, thread_cache.thread);
    thread_cache.in_slow_path = false;
    KERNEL(SYS_rt_sigprocmask, SIG_SETMASK, &previous, NULL, sizeof previous);
    halt_leave_slow_path();
}

void slow_path(slow_job *job, void *argument) {
    run(run_job, (struct request){job, argument});
}

void slow_path_saving_registers(slow_job *job, void *argument) {
    run(run_job_saving_registers, (struct request){job, argument});
}
