#include "libraw/store/spool_export.h"

#include <sys/file.h>

#include "libraw/os/clock.h"
#include "libraw/os/portable.h"
#include "libraw/store/segments.h"

static bool holds_events(const struct spool_block *block) {
    return block->revision % 2 == 0 && block->state != BLOCK_FREE;
}

struct piece snapshot_block(struct encoder *encoder, const struct process_facts *process,
                            const struct spool_block *block, struct catalog_view catalog,
                            void (*amend)(struct frame_facts *, const void *),
                            const void *context) {
    uint32_t revision = atomic_load(&block->revision);
    if (revision % 2 || block->state == BLOCK_FREE)
        return (struct piece){0};
    struct frame_facts facts = block->facts;
    if (amend)
        amend(&facts, context);
    struct piece frame = encode_events(encoder, process, &facts, block, catalog);
    atomic_thread_fence(memory_order_acquire);
    return atomic_load(&block->revision) == revision ? frame : (struct piece){0};
}

static bool give_notice(const struct spool_export *export, const char *path, const char *problem,
                        const char *detail) {
    char reason[MAX_TEXT_BYTES + 1];
    struct packer text = packer_over(reason, sizeof reason);
    pack_text(&text, "the dump is incomplete: ");
    pack_bytes(&text, path, cut_length(path, sizeof reason - 2 * MAX_LABEL_BYTES));
    pack_text(&text, problem);
    pack_text(&text, detail);
    struct notice_facts notice = {.kind = NOTICE_UNREAD, .reason = packer_text(&text)};
    return export->sink(export->context, encode_notice(export->encoder, &notice));
}

static void keep_alive(struct frame_facts *facts, const void *until_ns) {
    facts->alive_ns = *(const uint64_t *)until_ns;
}

static bool was_signaled(const struct spool *spool, const struct death *death) {
    return death && death->signal && death->pid == spool->header->process.pid;
}

// Until when the calls that are open are known to have lasted, or 0.
static uint64_t alive_until_ns(const struct spool *spool, bool is_live,
                               const struct spool_export *export) {
    if (!is_live)
        return was_signaled(spool, export->death) ? export->death->time_ns : 0;
    struct process_fingerprint owner = {0};
    spool_name_parse(spool->place.path.text, &owner);
    if (owner.boot && owner.boot != boot_fingerprint())
        return 0; // its clock is not ours
    // An idle process has yet to hear of a stop.
    bool is_stopped = spool->version > 1 && export->order.count && !export->order.starts &&
                      export->order.count != spool->header->obeyed_orders;
    return is_stopped ? export->order.time_ns : kernel_clock_ns(CLOCK_MONOTONIC);
}

// A live spool may have grown since it was mapped.
static const struct spool_block *newest_block(struct spool *spool, uint64_t *cursor) {
    const struct spool_block *block = NULL;
    for (int attempt = 0; attempt < 10; attempt++) {
        *cursor = 0;
        if (((block = spool_next_block(spool, cursor)) && spool_catalog(spool).size) || !*cursor)
            return block;
        spool_follow_growth(spool);
    }
    *cursor = 0;
    return spool_next_block(spool, cursor);
}

static bool export_blocks(struct spool *spool, bool is_live, const struct process_facts *process,
                          const struct spool_export *export) {
    uint64_t until_ns = alive_until_ns(spool, is_live, export), cursor, next_offset;
    const struct spool_block *block = newest_block(spool, &cursor);
    bool is_damaged = false;
    for (next_offset = cursor; block; block = spool_next_block(spool, &cursor)) {
        bool is_running = until_ns && block->state == BLOCK_FILLING && !block->retired &&
                          block->switches == spool->header->switches;
        struct piece frame = snapshot_block(export->encoder, process, block, spool_catalog(spool),
                                            is_running ? keep_alive : NULL, &until_ns);
        if (frame.size && !export->sink(export->context, frame))
            return false;
        is_damaged |= !frame.size && holds_events(block);
        next_offset = block->older_block;
    }
    // A process that could not grow its spool says so by its ending.
    return is_live || spool->header->growth_error || (!is_damaged && !next_offset) ||
           give_notice(export, spool->place.path.text, " is damaged, so its calls are lost", "");
}

bool spool_export(struct spool *spool, bool is_live, const struct spool_export *export) {
    struct process_facts process = spool->header->process;
    uint64_t begun_ms = kernel_clock_ns(CLOCK_MONOTONIC) / 1000000;
    if (!export_blocks(spool, is_live, &process, export))
        return false;
    if (process.ending == ENDING_NONE && is_live) {
        process.ending = export->live_ending;
        process.ending_code = process.ending == ENDING_SNAPSHOT ? (uint32_t)begun_ms : 0;
    } else if (process.ending == ENDING_NONE && spool->header->growth_error) {
        process.ending = ENDING_CUT;
        process.ending_code = spool->header->growth_error;
    } else if (process.ending == ENDING_NONE) {
        bool is_signaled = was_signaled(spool, export->death);
        process.ending = is_signaled ? ENDING_SIGNALED : ENDING_VANISHED;
        process.ending_code = is_signaled ? export->death->signal : 0;
    }
    return export->sink(export->context,
                        encode_process_record(export->encoder, &process, spool_catalog(spool),
                                              *export->frame_count));
}

struct peek {
    struct spool_export export;
    const char *dump_path;
    const struct live_folder *folder;
    enum shelf shelf;
    bool goes_on;
};

// The last word on a process that is out of sight.
static bool may_have_writers(const char *dump_path) {
    int fd = kernel_open(dump_path, O_RDONLY | O_NONBLOCK);
    if (fd < 0)
        return false;
    bool is_free = KERNEL(SYS_flock, fd, LOCK_EX | LOCK_NB) == 0;
    kernel_close(fd);
    return !is_free;
}

static bool peek_spool(void *context, const char *name) {
    struct peek *peek = context;
    if (!spool_name_parse(name, &(struct process_fingerprint){0}))
        return true;
    struct spool spool;
    struct file_place place;
    int error =
        spool_open_at(&spool, shelf_place(peek->folder, peek->shelf, name, &place), SPOOL_READ);
    const char *path = place.path.text;
    if (error == -EPROTO) {
        peek->goes_on = give_notice(&peek->export, path, " is a spool of an unknown version",
                                    ", or damaged; a newer fprof may read it");
    } else if (error && error != -ENOENT && error != -EAGAIN) {
        peek->goes_on = give_notice(&peek->export, path, " cannot be read: ", errno_text(-error));
    } else if (!error) {
        enum life life = spool_life(&spool.place);
        bool is_live =
            life == LIFE_UNKNOWN ? may_have_writers(peek->dump_path) : life != LIFE_ENDED;
        // One that has just been removed is all in the dump, and its process may still write it.
        if (is_live || spool.version == 1 || !spool.header->is_removed)
            peek->goes_on = spool_export(&spool, is_live, &peek->export);
        spool_close(&spool);
    }
    return peek->goes_on;
}

bool spools_peek_in(const struct live_folder *folder, const char *dump_path,
                    struct encoder *encoder, enum ending live_ending, frame_sink *sink,
                    void *context) {
    struct ledger ledger;
    ledger_read(&ledger, folder, SHELF_OWN);
    struct peek peek = {
        {encoder, sink, context, NULL, &ledger.frames, live_ending, control_peek_order(dump_path)},
        dump_path,
        folder,
        SHELF_OWN,
        true};
    for (; peek.shelf < SHELVES && peek.goes_on; peek.shelf++) {
        int error = shelf_list(folder, peek.shelf, peek_spool, &peek);
        // A spool that is out of reach leaves its process with no ending. Segments leave no sign.
        if (error && ledger.keep_last.bytes && peek.shelf == segment_shelf(&ledger))
            peek.goes_on = give_notice(&peek.export, folder->path.text,
                                       " cannot be read: ", errno_text(-error));
    }
    return peek.goes_on;
}

bool spools_peek(const char *dump_path, struct encoder *encoder, enum ending live_ending,
                 frame_sink *sink, void *context) {
    struct live_folder folder;
    live_folder_find(&folder, dump_path);
    return spools_peek_in(&folder, dump_path, encoder, live_ending, sink, context);
}
