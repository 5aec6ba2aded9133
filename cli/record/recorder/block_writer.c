#include "cli/record/recorder/block_writer.h"

#include "cli/record/watch/pacing.h"

struct run_dump_room block_writer_offer(struct block_writer *writer) {
    struct run_dump_room room = run_dump_room(writer->dump);
    bool has_room = MINIMUM(room.on_disk, room.below_limit) >= SCARCE_ROOM_BYTES;
    // Every hook reads this cache line, so it is written only if need be.
    if (writer->control->page->takes_blocks != has_room)
        writer->control->page->takes_blocks = has_room;
    writer->unchecked_bytes = 0;
    return room;
}

static int by_first_event(const void *a, const void *b) {
    return COMPARE(((const struct handed_block *)a)->first_event,
                   ((const struct handed_block *)b)->first_event);
}

// Each thread's oldest first: a reader is fastest where a thread's frames follow one another.
static void list_handed(struct block_writer *writer, const struct spool *spool) {
    writer->handed.count = 0;
    uint64_t cursor = 0;
    for (struct spool_block *block; (block = spool_next_block(spool, &cursor));)
        if (block->state == BLOCK_HANDED)
            ARRAY_PUSH(writer->handed, (struct handed_block){block, block->facts.first_event});
    ARRAY_SORT(writer->handed, by_first_event);
}

// The first block pays for fresh memory too, so the mean follows a fall faster than a rise.
static void note_cost(struct block_writer *writer, double ns) {
    double step = !writer->block_ns ? 1 : ns < writer->block_ns ? 0.5 : 0.125;
    writer->block_ns += step * (ns - writer->block_ns);
}

// A block does not encode if its catalog has just moved beyond what is mapped; the next visit has
// it. After any other failure the thread must find that out itself: it stops recording and says
// why.
static bool write_block(struct block_writer *writer, const struct spool *spool,
                        struct spool_block *block) {
    uint64_t began_ns = thread_cpu_now_ns();
    struct piece frame = spool_encode_taken(spool, block, &writer->dump->encoder);
    bool is_written = frame.size && run_dump_append_events(writer->dump, frame);
    block->state = is_written ? BLOCK_FREE : BLOCK_HANDED;
    if (!is_written) {
        if (frame.size || spool_catalog(spool).size)
            writer->control->page->takes_blocks = false;
        return false;
    }
    note_cost(writer, (double)(thread_cpu_now_ns() - began_ns));
    writer->unchecked_bytes += frame.size;
    if (writer->unchecked_bytes > SCARCE_ROOM_BYTES / 8 && writer->control->page->takes_blocks)
        block_writer_offer(writer);
    return true;
}

size_t block_writer_visit(struct block_writer *writer, struct watched_process *process) {
    if (process->spool.version < 2)
        return 0;
    process_follow_growth(process);
    list_handed(writer, &process->spool);
    size_t written = 0;
    ARRAY_EACH(handed, writer->handed) {
        placement_avoid(&writer->placement, process->pid, handed->block->facts.tid,
                        monotonic_now_ns());
        if (!spool_block_take(handed->block))
            continue;
        if (!write_block(writer, &process->spool, handed->block))
            break;
        written++;
    }
    return written;
}

void block_writer_free(struct block_writer *writer) {
    free(writer->handed.items);
}
