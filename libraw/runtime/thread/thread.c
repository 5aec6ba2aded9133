#include "libraw/runtime/thread/thread.h"

#include "libraw/os/kernel.h"
#include "libraw/runtime/ids/catalog_writer.h"
#include "libraw/runtime/process/session.h"

enum { FIRST_STACK_CAPACITY = 4095 };

THREAD_LOCAL struct thread_cache thread_cache = {.key = NO_KEY, .paused_cursor = NO_DEPTH};

bool thread_is_bound(const struct thread *thread) {
    return thread_has_block(thread) && thread->session == session_serial();
}

void thread_blank_blocks(struct thread *thread) {
    for (int i = 0; i < MAX_THREAD_BLOCKS && thread->blocks[i]; i++)
        kernel_map(thread->blocks[i], sizeof *thread->block, PROT_READ | PROT_WRITE,
                   MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0);
}

void thread_check_session(struct thread *thread) {
    if (!thread_has_block(thread) || thread_is_bound(thread))
        return;
    process_lock(); // another thread may be writing out the blocks
    thread->state = THREAD_UNBOUND;
    process_unlock();
    thread_blank_blocks(thread);
}

uint32_t thread_function_id(uintptr_t function) {
    size_t known_bytes = catalog_writer_view().size;
    int id = registry_function(function);
    if (id < 0)
        session_fail(id);
    // The recorder opens each new module at once, and may want to skip each new function.
    size_t added_bytes = catalog_writer_view().size - known_bytes;
    if (added_bytes > (run_page.control.may_skip ? 0 : CATALOG_UNIT)) {
        process_lock();
        session_ring_recorder();
        process_unlock();
    }
    return id < 0 ? 0 : (uint32_t)id;
}

bool thread_function_is_skipped(uintptr_t function) {
    return function && registry_has_skipped() && registry_is_skipped(thread_function_id(function));
}

bool thread_reserve_depth(struct thread *thread, uint32_t depth) {
    if (depth <= thread->capacity && thread->calls)
        return true;
    if (thread->state == THREAD_OFF)
        return false;
    uint32_t capacity = thread->capacity ? 2 * thread->capacity + 1 : FIRST_STACK_CAPACITY;
    struct call *calls =
        capacity <= MAX_DEPTH ? kernel_allocate((capacity + 1) * sizeof *calls) : NULL;
    if (!calls) {
        session_fail(capacity <= MAX_DEPTH ? -ENOMEM : -EOVERFLOW);
        thread->state = THREAD_OFF;
        return false;
    }
    if (thread->calls) {
        // An interrupted hook may still touch the old stack, so only its pages are given back.
        memcpy(calls, thread->calls, (thread->capacity + 1) * sizeof *calls);
        KERNEL(SYS_madvise, thread->calls, (thread->capacity + 1) * sizeof *calls, MADV_DONTNEED);
    }
    thread->calls = calls;
    thread->capacity = capacity;
    return true;
}

uint32_t thread_span_depth(const struct thread *thread, uint32_t index) {
    // A span outlives a helper that began it, and then belongs to the helper's caller.
    const struct open_span *span = &thread->spans[index];
    if (span->depth > thread->depth)
        return thread->depth;
    return span->depth - (span->depth && thread->calls[span->depth].function != span->host);
}
