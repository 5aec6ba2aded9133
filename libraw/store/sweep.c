#include "libraw/store/sweep.h"

#include <sys/file.h>

#include "libraw/store/dump_access.h"
#include "libraw/store/frame_write.h"

struct appender {
    struct dump_file *file;
    _Atomic uint64_t frame_count;
    int error;
};

static bool append_frame(void *context, struct piece frame) {
    struct appender *appender = context;
    appender->error = dump_append(appender->file, frame, APPEND_SALVAGED);
    appender->frame_count = dump_frame_count(appender->file);
    return !appender->error;
}

// Returns whether the spool may go.
static bool move_to_dump(const struct sweep *sweep, struct spool *spool) {
    struct dump_file *file = sweep->file;
    // Version 1 has no ledger, and notes its append here.
    if (spool->header->append_end && !file->is_guest && dump_reach(file) >= 0)
        mend_tears(file->dump.fd, file->path.text, spool->header->append_start);
    struct appender appender = {file, dump_frame_count(file), 0};
    struct spool_export export = {.encoder = sweep->encoder,
                                  .sink = append_frame,
                                  .context = &appender,
                                  .death = sweep->death,
                                  .frame_count = &appender.frame_count};
    if (spool_export(spool, false, &export))
        return true;
    // What did not fit stays for readers, unless it was never meant to, or recording had stopped.
    struct process_facts process = spool->header->process;
    if (process.ending != ENDING_CUT) {
        if (appender.error != DUMP_AT_MAX_SIZE)
            return false;
        process.ending = ENDING_CUT;
        process.ending_code = 0;
    }
    dump_append(file,
                encode_process_record(sweep->encoder, &process, (struct catalog_view){0},
                                      dump_frame_count(file)),
                APPEND_NOTICE);
    return true;
}

static bool is_own(const struct file_place *place) {
    struct process_fingerprint self, owner = {0};
    spool_name_parse(place->path.text, &owner);
    if (owner.pid != (uint64_t)KERNEL(SYS_getpid))
        return false;
    fingerprint_self(&self);
    return owner.start_ticks == self.start_ticks;
}

bool sweep_one(struct sweep *sweep, const struct file_place *place) {
    enum life life = spool_life(place);
    if (life == LIFE_GOES_ON || (life == LIFE_UNKNOWN && !sweep->sees_all)) {
        sweep->live_count++;
        return false;
    }
    // The lock only saves work: readers skip events that two sweeps have both appended.
    int lock = place_open(place, O_RDONLY);
    if (lock == -ENOENT)
        return true;
    bool is_taken = !sweep->sees_all && KERNEL(SYS_flock, lock, LOCK_EX | LOCK_NB) == -EWOULDBLOCK;
    struct spool spool;
    int error = is_taken ? -EBUSY : spool_open_at(&spool, place, SPOOL_READ);
    bool may_go = error == -EAGAIN || error == -ENOENT;
    if (!error) {
        sweep->found_own |= is_own(place);
        may_go = move_to_dump(sweep, &spool);
        spool_close(&spool);
    }
    sweep->live_count += is_taken;
    sweep->has_leftovers |= !error && !may_go;
    if (may_go)
        place_remove(place);
    if (lock >= 0)
        kernel_close(lock);
    return may_go;
}

struct shelf_sweep {
    struct sweep *sweep;
    enum shelf shelf;
    bool is_checked, is_writable;
};

static bool sweep_name(void *context, const char *name) {
    struct shelf_sweep *pass = context;
    struct sweep *sweep = pass->sweep;
    if (!spool_name_parse(name, &(struct process_fingerprint){0}))
        return true;
    if (!pass->is_checked)
        pass->is_writable = shelf_is_writable(&sweep->file->folder, pass->shelf);
    pass->is_checked = true;
    if (!pass->is_writable) {
        sweep->live_count++;
        return false;
    }
    struct file_place place;
    sweep_one(sweep, shelf_place(&sweep->file->folder, pass->shelf, name, &place));
    return !sweep->stops_at_life || !sweep->live_count;
}

void sweep_all(struct sweep *sweep) {
    sweep->live_count = 0;
    sweep->has_leftovers = false;
    for (enum shelf shelf = SHELF_OWN; shelf < SHELVES; shelf++) {
        struct shelf_sweep pass = {.sweep = sweep, .shelf = shelf};
        if (!sweep->stops_at_life || !sweep->live_count)
            sweep->live_count += shelf_list(&sweep->file->folder, shelf, sweep_name, &pass) != 0;
    }
}
