#include "libraw/store/follower.h"

// Closes `fd`. Returns whether to go on.
static bool follow_file(struct frame_walk *walk, int fd, uint64_t *offset, frame_sink *sink,
                        void *context) {
    walk->fd = fd;
    walk->offset = *offset;
    walk->end = file_size(fd);
    walk->window_offset = walk->window_size = 0;
    bool goes_on = true;
    struct piece frame;
    for (enum walk_result result;
         goes_on &&
         ((result = frame_walk_next(walk, &frame)) == WALK_WHOLE || result == WALK_TORN);)
        goes_on = result == WALK_TORN || frame_is_padding(frame) || sink(context, frame);
    *offset = walk->offset;
    kernel_close(fd);
    return goes_on;
}

static bool follow_set(struct dump_follower *follower, const struct live_folder *folder,
                       size_t index, frame_sink *sink, void *context) {
    struct followed_set *set = &follower->sets[index];
    struct ledger ledger;
    if (ledger_read(&ledger, folder, shelf_of_ledger(index)) || (!index && !ledger.keep_last.bytes))
        return true;
    uint64_t first = first_segment(&ledger), newest = ledger.newest_segment;
    if (set->first > first && set->first <= newest)
        first = set->first;
    for (uint64_t i = 0; i <= newest - first && i < MAX_SEGMENTS; i++) {
        struct followed_segment *segment = &set->segments[(first + i) % MAX_SEGMENTS];
        if (segment->number != first + i)
            *segment = (struct followed_segment){first + i, 0};
        int fd = segment_open(folder, &ledger, first + i);
        if (fd >= 0 && !follow_file(&follower->walk, fd, &segment->offset, sink, context))
            return false;
    }
    // A writer that was held up may still append to a full segment.
    set->first = newest > 2 ? newest - 2 : 0;
    return true;
}

void dump_follow(struct dump_follower *follower, const char *dump_path, frame_sink *sink,
                 void *context) {
    int fd = kernel_open(dump_path, O_RDONLY | O_NONBLOCK);
    struct stat status = {0};
    if (fd < 0)
        return;
    KERNEL(SYS_fstat, fd, &status);
    if (status.st_ino != follower->dump_inode || (uint64_t)status.st_size < follower->dump_offset)
        follower->dump_offset = 0;
    follower->dump_inode = status.st_ino;
    bool goes_on = follow_file(&follower->walk, fd, &follower->dump_offset, sink, context);
    struct live_folder folder;
    live_folder_find(&folder, dump_path);
    for (size_t set = 0; goes_on && set < SEGMENT_SETS; set++)
        goes_on = follow_set(follower, &folder, set, sink, context);
}

void dump_follower_release(struct dump_follower *follower) {
    frame_walk_release(&follower->walk);
}
