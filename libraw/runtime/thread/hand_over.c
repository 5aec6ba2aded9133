#include "libraw/runtime/thread/hand_over.h"

#include "libraw/runtime/process/session.h"
#include "libraw/runtime/thread/frame.h"

// Fewer events are compressed in about the time that it takes to empty another ring.
enum { LEAST_HANDED_EVENTS = MAX_FRAME_EVENTS / 8 };

static struct spool_block *spare_block(struct thread *thread) {
    for (uint32_t i = 0; i < thread->block_count; i++)
        if (thread->blocks[i]->state == BLOCK_FREE)
            return thread->blocks[i];
    if (thread->block_count == MAX_THREAD_BLOCKS)
        return NULL;
    process_lock();
    struct spool_block **place = &thread->blocks[thread->block_count];
    struct spool_block *block =
        session_can_hand_over(thread->session) ? session_add_block(*place) : NULL;
    if (block) {
        block->state = BLOCK_FREE;
        *place = block;
        thread->block_count++;
    }
    process_unlock();
    return block;
}

bool hand_over_block(struct thread *thread) {
    struct spool_block *full = thread->block;
    if (thread->position - full->start < LEAST_HANDED_EVENTS || !run_page.control.takes_blocks)
        return false;
    struct spool_block *next = spare_block(thread);
    if (!next)
        return false;
    frame_prepare_next(thread, next);
    // Under the lock, so that whoever writes all threads' events sees either block in one role.
    process_lock();
    bool is_handed = session_can_hand_over(thread->session);
    if (is_handed) {
        frame_seal(thread);
        thread->block = next;
        next->state = BLOCK_FILLING;
        full->state = BLOCK_HANDED;
        session_ring_recorder();
    }
    process_unlock();
    if (is_handed)
        frame_open(thread);
    return is_handed;
}

static struct spool_block *oldest_from(const struct thread *thread, uint64_t first_event) {
    struct spool_block *oldest = NULL;
    for (uint32_t i = 0; i < thread->block_count; i++) {
        struct spool_block *block = thread->blocks[i];
        if (block != thread->block && block->state != BLOCK_FREE &&
            block->facts.first_event >= first_event &&
            (!oldest || block->facts.first_event < oldest->facts.first_event))
            oldest = block;
    }
    return oldest;
}

void hand_over_take_back(struct thread *thread) {
    uint64_t first_event = 0;
    for (struct spool_block *block; (block = oldest_from(thread, first_event));) {
        first_event = block->facts.first_event + 1;
        // A block that the recorder has taken is written too, since it may be stopped or dead.
        // Readers skip events that they see twice.
        bool is_ours = spool_block_take(block);
        if (block->state != BLOCK_TAKEN)
            continue;
        frame_write_block(thread, block, NULL);
        if ((is_ours || !run_page.control.takes_blocks) && thread_is_bound(thread))
            block->state = BLOCK_FREE;
    }
}

void hand_over_reclaim(struct thread *thread) {
    if (thread->block_count == 1 || run_page.control.takes_blocks)
        return;
    process_lock();
    if (thread_is_bound(thread) && !session_is_late())
        hand_over_take_back(thread);
    process_unlock();
}
