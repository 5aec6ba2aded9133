#include "libraw/store/salvage.h"

#include "libraw/store/dump_access.h"
#include "libraw/store/frame_write.h"
#include "libraw/store/segment_writer.h"
#include "libraw/store/segments.h"
#include "libraw/store/sweep.h"
#include "libraw/store/ticker_page.h"

// A sweep of all spools comes once in this fraction of as many starts and exits as there are
// spools.
enum { SPOOLS_PER_TURN = 4 };

struct removal {
    const struct live_folder *folder;
    enum shelf shelf;
    bool takes_spools;
};

static bool remove_side_file(void *context, const char *name) {
    const struct removal *removal = context;
    struct file_place place;
    shelf_place(removal->folder, removal->shelf, name, &place);
    if (strncmp(name, SEGMENT_PREFIX, strlen(SEGMENT_PREFIX)) == 0) {
        place_remove(&place);
    } else if (removal->takes_spools && spool_name_parse(name, &(struct process_fingerprint){0})) {
        struct spool spool;
        if (spool_open_at(&spool, &place, SPOOL_READ) != -EPROTO)
            place_remove(&place);
        spool_close(&spool);
    }
    return true;
}

static void remove_named(const struct live_folder *folder, const char *name_with_slash) {
    shelf_remove_file(folder, SHELF_OWN, name_with_slash + 1);
}

// The ledger goes last: a process that comes meanwhile waits for that, and then makes all anew.
static void remove_folder(const struct live_folder *folder, bool takes_spools) {
    for (enum shelf shelf = SHELF_OWN; shelf < SHELVES; shelf++)
        shelf_list(folder, shelf, remove_side_file, &(struct removal){folder, shelf, takes_spools});
    shelf_remove_file(folder, SHELF_GUESTS, LEDGER_NAME);
    live_folder_remove_shelves(folder);
    remove_named(folder, CONTROL_FILE);
    remove_named(folder, WARNED_FILE);
    shelf_remove_file(folder, SHELF_OWN, LEDGER_NAME);
    live_folder_remove(folder);
}

static void mend(struct dump_file *file) {
    if (file->ledger->appends_under_way && dump_reach(file) >= 0)
        mend_tears(file->dump.fd, file->path.text, file->ledger->whole_until);
}

static bool is_last(struct sweep *sweep) {
    enum life holder = ledger_holder_life(sweep->file->ledger);
    if (holder == LIFE_GOES_ON || (holder == LIFE_UNKNOWN && !sweep->sees_all))
        return false;
    live_folder_learn_key(&sweep->file->folder);
    sweep_all(sweep);
    return !sweep->live_count;
}

static bool begin_closing(struct ledger *ledger, uint32_t pid, bool is_alone) {
    uint32_t state = ledger->state;
    bool is_free = state == LEDGER_OPEN ||
                   (state != LEDGER_CLOSED &&
                    (is_alone || state > INT32_MAX || KERNEL(SYS_kill, state, 0) == -ESRCH));
    return is_free && atomic_compare_exchange_strong(&ledger->state, &state, pid);
}

// When the processes of a run follow one another with no `record` to hold it, each is the last.
// Were each to join its segments, the dump would grow for ever.
static bool has_room_for_segments(const struct sweep *sweep) {
    uint64_t keep = sweep->file->ledger->keep_last.bytes;
    return !keep || sweep->sees_all || dump_reach(sweep->file) <= (long)(keep / 2);
}

// A process that comes makes its spool and then looks at the state; this one sets the state and
// then looks for spools. So one of the two sees the other.
static void close_if_last(struct sweep *sweep, bool is_alone) {
    struct dump_file *file = sweep->file;
    uint32_t pid = (uint32_t)KERNEL(SYS_getpid);
    while (is_last(sweep) && shelf_is_writable(&file->folder, SHELF_OWN) &&
           begin_closing(file->ledger, pid, is_alone)) {
        bool is_still_last = is_last(sweep);
        bool is_joined =
            is_still_last && has_room_for_segments(sweep) && segments_join(file, sweep->encoder);
        if (is_still_last)
            mend(file);
        bool is_done = is_joined && !sweep->has_leftovers;
        if (atomic_compare_exchange_strong(&file->ledger->state, &(uint32_t){pid},
                                           is_done ? LEDGER_CLOSED : LEDGER_OPEN) &&
            is_done)
            remove_folder(&file->folder, false);
        if (is_still_last)
            return;
    }
}

static bool is_turn_to_sweep(struct ledger *ledger) {
    if (++ledger->turns_since_sweep <= ledger->live_spools / SPOOLS_PER_TURN)
        return false;
    ledger->turns_since_sweep = 0;
    return true;
}

void salvage_sweep(struct dump_file *file, struct encoder *encoder, const struct death *death) {
    struct sweep sweep = {.file = file, .encoder = encoder, .death = death, .sees_all = death};
    bool is_recorder = file->claim == CLAIM_NEW;
    if (!file->is_regular || file->ledger->state == LEDGER_CLOSED ||
        (!is_recorder && file->ledger->holder_sweeps &&
         ledger_holder_life(file->ledger) == LIFE_GOES_ON))
        return;
    if (death)
        dump_reach(file); // if it was removed, the ledger may be another by now
    if (is_recorder || is_turn_to_sweep(file->ledger)) {
        sweep_all(&sweep);
        file->ledger->live_spools = sweep.live_count;
    }
    if (death) {
        mend(file);
        dump_stop_holding(file);
    }
    sweep.stops_at_life = true;
    if (!file->is_guest && (death || file->member_pid == KERNEL(SYS_getpid)))
        close_if_last(&sweep, false);
}

bool salvage_spool(struct dump_file *file, struct encoder *encoder, const char *name,
                   const struct death *death) {
    struct file_place place;
    return sweep_one(&(struct sweep){.file = file, .encoder = encoder, .death = death},
                     shelf_place(&file->folder, SHELF_OWN, name, &place));
}

struct life_search {
    const struct live_folder *folder;
    enum shelf shelf;
    bool is_found;
};

static bool look_for_life(void *context, const char *name) {
    struct life_search *search = context;
    struct file_place place;
    search->is_found =
        spool_name_parse(name, &(struct process_fingerprint){0}) &&
        spool_life(shelf_place(search->folder, search->shelf, name, &place)) == LIFE_GOES_ON;
    return !search->is_found;
}

bool dump_is_live(const char *dump_path) {
    struct live_folder found, *folder = &found;
    live_folder_find(folder, dump_path);
    struct ledger ledger;
    ledger_read(&ledger, folder, SHELF_OWN);
    struct life_search search = {folder, SHELF_OWN, ledger_holder_life(&ledger) == LIFE_GOES_ON};
    for (; search.shelf < SHELVES && !search.is_found; search.shelf++)
        shelf_list(folder, search.shelf, look_for_life, &search);
    return search.is_found;
}

bool salvage_dead_run(struct dump_file *file, struct encoder *encoder) {
    if (!shelf_is_writable(&file->folder, SHELF_OWN))
        return false;
    dump_join_ledger(file);
    if (!file->ledger)
        return false;
    struct sweep sweep = {.file = file, .encoder = encoder, .sees_all = true};
    sweep_all(&sweep);
    if (!sweep.found_own || file->claim == CLAIM_NEW)
        close_if_last(&sweep, true);
    return sweep.found_own && file->claim != CLAIM_NEW;
}

void salvage_discard(struct live_folder *folder) {
    // Processes that still have the old ledger must not write segments into the new run.
    struct ledger copy, *ledger;
    if (!ledger_read(&copy, folder, SHELF_OWN) && copy.state != LEDGER_CLOSED &&
        !ledger_join(&ledger, folder, SHELF_OWN)) {
        ledger->state = LEDGER_CLOSED;
        ledger_unmap(ledger);
    }
    remove_named(folder, TICKER_FILE);
    remove_folder(folder, true);
    *folder->guest_key = '\0';
}
