#include "libraw/runtime/thread/thread_pool.h"

#include <pthread.h>

#include "libraw/runtime/clock/timer.h"
#include "libraw/runtime/process/process.h"
#include "libraw/runtime/thread/catch_up.h"
#include "libraw/runtime/thread/frame.h"
#include "libraw/runtime/thread/hand_over.h"

enum {
    STACK_BYTES = 128 << 10,
    GUARD_BYTES = MAX_PAGE_BYTES,
    KEYS_WITHOUT_MALLOC = 32, // for higher ones, pthread_setspecific allocates
};

#ifdef FPROF_STATIC
// In a static program that has pthread_key_create, libgfortran calls these through weak references.
__attribute__((used)) static const void *const needed_by_libgfortran[] = {
    pthread_cond_broadcast, pthread_cond_destroy,     pthread_cond_init,
    pthread_cond_wait,      pthread_create,           pthread_getspecific,
    pthread_join,           pthread_mutex_destroy,    pthread_mutex_init,
    pthread_mutex_lock,     pthread_mutex_trylock,    pthread_mutex_unlock,
    pthread_rwlock_rdlock,  pthread_rwlock_tryrdlock, pthread_rwlock_trywrlock,
    pthread_rwlock_unlock,  pthread_rwlock_wrlock,    pthread_self,
};
#endif

static pthread_key_t exit_key;
static _Atomic bool watching_exits;

static void allow_adoption(struct thread *thread) {
    enum tenancy in_use = TENANCY_IN_USE;
    if (atomic_compare_exchange_strong(&thread->tenancy, &in_use, TENANCY_RETIRED))
        process_page.retired_threads++;
}

void thread_pool_retire(struct thread *thread) {
    if (thread_has_block(thread)) {
        thread_catch_up(thread);
        thread_leave_to(thread, 0, CODE_EXIT); // pthread_exit and cancellation skip the hooks
    }
    if (thread_has_block(thread)) {
        frame_note_thread(thread);
        thread->block->retired = true;
    }
    thread->depth = 0;
    allow_adoption(thread);
}

// Destructors run in the order of their keys, and ours should close the calls that pthread_exit
// has left before the program's make more. So the first thread to be seen makes it. Needs the lock.
static void watch_exits(void (*on_exit)(void *)) {
    static bool has_tried;
    if (!has_tried && pthread_key_create(&exit_key, on_exit) == 0) {
        watching_exits = exit_key < KEYS_WITHOUT_MALLOC;
        if (!watching_exits)
            pthread_key_delete(exit_key);
    }
    has_tried = true;
}

static bool try_adopt(struct thread *thread) {
    enum tenancy retired = TENANCY_RETIRED;
    if (thread->tenancy != retired ||
        !atomic_compare_exchange_strong(&thread->tenancy, &retired, TENANCY_ADOPTED))
        return false;
    bool has_ended = thread->tid == KERNEL(SYS_gettid) ||
                     KERNEL(SYS_tgkill, process_page.pid, thread->tid, 0) == -ESRCH;
    if (!has_ended)
        thread->tenancy = TENANCY_RETIRED;
    return has_ended;
}

struct thread *thread_pool_take(void) {
    for (struct thread *thread = process_page.threads; thread && process_page.retired_threads;
         thread = thread->next) {
        if (try_adopt(thread)) {
            process_page.retired_threads--;
            return thread;
        }
    }
    char *memory = kernel_allocate(GUARD_BYTES + STACK_BYTES + sizeof(struct thread));
    if (!memory)
        return NULL;
    // An overflow must fault, not write into whatever the program has mapped below.
    KERNEL(SYS_mprotect, memory, GUARD_BYTES, PROT_NONE);
    return (struct thread *)(memory + GUARD_BYTES + STACK_BYTES);
}

// Writes out the ended thread's events, and keeps its block if that can serve at once.
static void take_over(struct thread *thread, uint32_t tid) {
    if (thread_has_block(thread))
        frame_replay(thread);
    bool is_bound = thread_is_bound(thread);
    thread->state = is_bound ? THREAD_PAUSED : THREAD_UNBOUND;
    if (is_bound)
        frame_write(thread);
    process_lock();
    if (thread_is_bound(thread)) // they are ordered by their events, which now start again
        hand_over_take_back(thread);
    thread->tid = tid;
    bool is_on = process.switches.is_on;
    uint32_t switches = process.switches.count;
    process_unlock();
    thread->depth = thread->span_count = thread->kept_calls = thread->kept_spans = 0;
    thread->has_name = false;
    thread->hook_stack = thread->stack = thread->own_stack = (struct stack){0};
    thread->claimed_token = 0;
    thread->facts = (struct frame_facts){0};
    thread->gate = 0;
    thread->now = timer_now();
    if (is_bound) {
        frame_rebind(thread, switches);
        thread->state = is_on ? THREAD_RECORDING : THREAD_PAUSED;
    }
    thread_cache.cursor = (uint64_t)thread->position << 32;
}

void thread_pool_register(struct thread *thread, void (*on_exit)(void *)) {
    bool is_listed = thread->lineage == process.lineage;
    if (is_listed && thread_cache.is_registered)
        return;
    thread_cache.is_registered = true;
    uint32_t tid = (uint32_t)KERNEL(SYS_gettid);
    if (is_listed) {
        take_over(thread, tid);
    } else {
        thread->lineage = process.lineage;
        thread->tid = tid;
        thread_check_session(thread); // after a fork, its block is the parent's
        thread->gate = 0;
        process_lock();
        watch_exits(on_exit);
        thread->next = process_page.threads;
        process_page.threads = thread;
        process_unlock();
    }
    thread->tenancy = TENANCY_IN_USE;
    // If no destructor will tell us when this thread exits, let other threads check whether its
    // state can be reused.
    if (!watching_exits || pthread_setspecific(exit_key, thread) != 0)
        allow_adoption(thread);
}
