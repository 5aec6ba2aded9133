#include "libraw/runtime/thread/frame.h"

#include <sys/prctl.h>

#include "libraw/runtime/clock/timer.h"
#include "libraw/runtime/ids/catalog_writer.h"
#include "libraw/runtime/output/encoder_pool.h"
#include "libraw/runtime/process/process.h"
#include "libraw/runtime/process/session.h"
#include "libraw/runtime/thread/hook_cost.h"
#include "libraw/store/salvage.h"

// The kernel's id for the CPU clock of a thread.
static uint64_t thread_cpu_ns(uint32_t tid) {
    return kernel_clock_ns((clockid_t)(~tid << 3 | 6));
}

static void note_times(struct frame_facts *facts, const struct thread *thread) {
    uint64_t cpu_ns = thread_cpu_ns(thread->tid);
    if (cpu_ns >= thread->first_cpu_ns && cpu_ns) {
        facts->cpu_ns = cpu_ns - thread->first_cpu_ns;
        facts->wall_ns = monotonic_ns() - thread->first_wall_ns;
    }
}

static void note_name(struct thread *thread) {
    if (!thread->has_name)
        KERNEL(SYS_prctl, PR_GET_NAME, thread->facts.name);
    memcpy(thread->block->facts.name, thread->facts.name, sizeof thread->facts.name);
}

void frame_note_names(struct thread *thread) {
    note_name(thread);
    memcpy(thread->block->facts.track_name, thread->facts.track_name,
           sizeof thread->facts.track_name);
}

void frame_note_thread(struct thread *thread) {
    note_name(thread);
    note_times(&thread->block->facts, thread);
}

static void note_open_calls(struct thread *thread) {
    struct spool_block *block = thread->block;
    block->depth = thread_is_recording(thread) ? thread->depth : 0;
    uint32_t stored = stored_depth(block->depth);
    for (uint32_t i = 0; i < stored; i++)
        block->stack[i] = thread_function_id(thread->calls[block->depth - stored + 1 + i].function);
    block->span_count = thread_is_recording(thread) ? thread->span_count : 0;
    for (uint32_t i = 0; i < block->span_count && i < MAX_STORED_SPANS; i++)
        block->spans[i] = (struct stored_span){thread->spans[i].id, thread_span_depth(thread, i)};
}

static void empty_slots(struct spool_block *block, uint32_t position, uint32_t count) {
    while (count) {
        // In runs that do not wrap, so that the loop is vectorized.
        uint32_t first = position % RING_SLOTS;
        uint32_t run = count < RING_SLOTS - first ? count : RING_SLOTS - first;
        uint64_t *slots = (uint64_t *)&block->ring[first];
        for (uint64_t i = 0; i < run; i++)
            slots[i] = position + i;
        position += run;
        count -= run;
    }
}

// Drops the events before thread->position, which are in the dump. The revision stays odd, so that
// nobody reads the block, until frame_open.
static void clear_frame(struct thread *thread) {
    struct spool_block *block = thread->block;
    uint32_t used = thread->position - block->start;
    block->revision |= 1;
    empty_slots(block, block->start + MAX_FRAME_EVENTS, used);
    block->start = thread->position;
    block->marks_size = 0;
    block->facts.first_event += used;
}

void frame_open(struct thread *thread) {
    struct spool_block *block = thread->block;
    block->facts.track_pid = thread->facts.track_pid;
    block->facts.track_tid = thread->facts.track_tid;
    frame_note_names(thread);
    thread->base = thread->now;
    timer_begin_frame(&block->facts, thread->base);
    block->facts.hook_cost = hook_cost(timer_mode());
    note_open_calls(thread);
    block->revision++;
}

void frame_begin(struct thread *thread) {
    clear_frame(thread);
    frame_open(thread);
}

// A hook that a signal interrupted may still try this position, and must fail.
static void close_slot(struct spool_block *block, uint32_t position) {
    block->ring[position % RING_SLOTS] = position - 1;
}

void frame_prepare_next(const struct thread *thread, struct spool_block *next) {
    const struct spool_block *full = thread->block;
    next->revision |= 1;
    empty_slots(next, thread->position, MAX_FRAME_EVENTS);
    for (uint32_t i = MAX_FRAME_EVENTS; i < RING_SLOTS; i++)
        close_slot(next, thread->position + i);
    next->start = thread->position;
    next->marks_size = 0;
    next->switches = full->switches;
    next->retired = full->retired;
    next->facts = full->facts;
    next->facts.first_event += thread->position - full->start;
}

static struct frame_facts final_facts(struct thread *thread) {
    timer_end_frame(&thread->block->facts, thread->base);
    struct frame_facts facts = thread->block->facts;
    if (thread_is_recording(thread) && thread->now > thread->base)
        facts.alive_ns = facts.start_ns + ticks_to_ns(thread->now - thread->base, facts.scale);
    return facts;
}

void frame_seal(struct thread *thread) {
    thread->block->facts = final_facts(thread);
    close_slot(thread->block, thread->position);
}

void frame_rebind(struct thread *thread, uint32_t switches) {
    static _Atomic uint32_t last_key;
    struct spool_block *block = thread->block;
    clear_frame(thread);
    block->facts = (struct frame_facts){.thread_key = ++last_key, .tid = thread->tid};
    block->retired = false;
    block->switches = switches;
    thread->first_cpu_ns = thread_cpu_ns(thread->tid);
    thread->first_wall_ns = monotonic_ns();
    frame_open(thread);
}

bool frame_bind(struct thread *thread, uint32_t session, uint32_t switches) {
    process_lock();
    struct spool_block *block =
        session && session == session_serial() ? session_add_block(thread->block) : NULL;
    if (block) {
        for (uint32_t i = 0; i < MAX_THREAD_BLOCKS; i++)
            if (thread->blocks[i] == block)
                thread->blocks[i] = thread->blocks[0];
        thread->block = thread->blocks[0] = block;
        thread->block_count = 1;
        thread->session = session;
        thread->state = THREAD_PAUSED;
    }
    process_unlock();
    if (!block)
        return false;
    // As if a full ring had been written: no cursor from the old block then matches a slot.
    block->start = thread->position;
    thread->position += RING_SLOTS;
    frame_rebind(thread, switches);
    return true;
}

uint64_t frame_replay_from(const struct spool_block *block, uint64_t cursor) {
    uint32_t position = (uint32_t)(cursor >> 32), depth = (uint32_t)cursor;
    for (; position - block->start < MAX_FRAME_EVENTS; position++) {
        uint32_t id = slot_id(block->ring[position % RING_SLOTS]);
        if (id == CODE_NONE)
            break;
        const struct catalog_entry *entry = catalog_at(catalog_writer_view(), id);
        depth += entry && entry->kind == CATALOG_FUNCTION;
        depth -= id == CODE_EXIT;
    }
    return (uint64_t)position << 32 | depth;
}

void frame_replay(struct thread *thread) {
    uint64_t cursor =
        frame_replay_from(thread->block, (uint64_t)thread->position << 32 | thread->depth);
    thread->position = (uint32_t)(cursor >> 32);
    thread->depth = (uint32_t)cursor;
}

void frame_write(struct thread *thread) {
    struct frame_facts facts = final_facts(thread);
    struct encoder *encoder = encoder_pool_take();
    struct piece frame =
        encode_events(encoder, &process.facts, &facts, thread->block, catalog_writer_view());
    // The thread that ends the process has written the others' frames, and its last system call
    // would tear a write of theirs.
    process_lock();
    if (!session_is_late() || thread->ends_process)
        session_append(thread->session, frame);
    process_unlock();
    encoder_pool_return(encoder);
}

static void read_foreign_name(struct frame_facts *facts) {
    char path[64], name[32] = "";
    struct packer text = packer_over(path, sizeof path);
    pack_text(&text, "/proc/self/task/");
    pack_decimal(&text, facts->tid);
    pack_text(&text, "/comm");
    size_t length = kernel_read_file(packer_text(&text), name, sizeof name);
    if (length)
        copy_string(facts->name, length, name); // without the newline
}

static void amend_foreign(struct frame_facts *facts, const void *context) {
    const struct thread *thread = context;
    uint32_t missed = process.switches.count - thread->block->switches;
    timer_end_frame(facts, thread->base);
    if (thread->block->retired)
        return;
    note_times(facts, thread);
    if (!thread->has_name)
        read_foreign_name(facts);
    // Its open calls ran until now, or until a stop that it has not heard of.
    uint64_t until =
        missed ? process.switches.ticks[thread->block->switches % SWITCH_HISTORY] : timer_now();
    if (thread_is_recording(thread) && missed <= SWITCH_HISTORY && until > thread->base)
        facts->alive_ns = facts->start_ns + ticks_to_ns(until - thread->base, facts->scale);
}

void frame_write_block(const struct thread *thread, const struct spool_block *block,
                       void (*amend)(struct frame_facts *, const void *)) {
    struct piece frame = snapshot_block(&process_page.locked_encoder, &process.facts, block,
                                        catalog_writer_view(), amend, thread);
    if (frame.size)
        session_append(thread->session, frame);
}

void frame_write_foreign(struct thread *thread) {
    frame_write_block(thread, thread->block, amend_foreign);
}
