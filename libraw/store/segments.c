#include "libraw/store/segments.h"

#include "libraw/format/packer.h"

struct segment_name segment_name(uint64_t number) {
    struct segment_name name;
    struct packer text = packer_over(name.text, sizeof name.text);
    pack_text(&text, SEGMENT_PREFIX);
    pack_decimal(&text, number);
    packer_text(&text);
    return name;
}

enum shelf segment_shelf(const struct ledger *ledger) {
    uint32_t shelf = ledger->segment_shelf;
    return shelf < SHELVES ? shelf : SHELF_OWN;
}

uint64_t first_segment(const struct ledger *ledger) {
    uint64_t oldest = ledger->oldest_segment, newest = ledger->newest_segment;
    return newest - oldest < MAX_SEGMENTS ? oldest
           : newest < MAX_SEGMENTS        ? 0
                                          : newest - (MAX_SEGMENTS - 1);
}

int segment_open(const struct live_folder *folder, const struct ledger *ledger, uint64_t number) {
    struct file_place place;
    shelf_place(folder, segment_shelf(ledger), segment_name(number).text, &place);
    return place_open(&place, O_RDONLY);
}

static void open_set(struct segments *segments, const struct live_folder *folder, size_t set) {
    struct ledger ledger;
    if (ledger_read(&ledger, folder, shelf_of_ledger(set)) || (!set && !ledger.keep_last.bytes))
        return;
    uint64_t first = first_segment(&ledger);
    for (uint64_t i = 0; i <= ledger.newest_segment - first && i < MAX_SEGMENTS; i++) {
        int fd = segment_open(folder, &ledger, first + i);
        if (fd >= 0)
            segments->fds[segments->count++] = fd;
        else if (fd != -ENOENT)
            segments->error = fd;
    }
    // Read again, since the time is set before a segment goes.
    uint64_t before_ns = ledger.dropped_before_ns;
    ledger_read(&ledger, folder, shelf_of_ledger(set));
    before_ns = before_ns > ledger.dropped_before_ns ? before_ns : ledger.dropped_before_ns;
    if (before_ns > segments->dropped_before_ns)
        segments->dropped_before_ns = before_ns;
}

void segments_open_in(struct segments *segments, const struct live_folder *folder) {
    *segments = (struct segments){0};
    for (size_t set = 0; set < SEGMENT_SETS; set++)
        open_set(segments, folder, set);
}

void segments_open(struct segments *segments, const char *dump_path) {
    struct live_folder folder;
    live_folder_find(&folder, dump_path);
    segments_open_in(segments, &folder);
}
