#include "libraw/store/ledger.h"

_Static_assert(sizeof(struct ledger) <= SHARED_PAGE_BYTES, "it must fit the smallest page");

enum { PATIENCE_MS = 200 };

static int map_file(struct ledger **ledger, const struct live_folder *folder, enum shelf shelf) {
    int fd = shelf_create(folder, shelf, LEDGER_NAME, O_RDWR | O_APPEND);
    if (fd < 0)
        return fd;
    int error = file_ensure_page(fd);
    if (!error &&
        !(*ledger = kernel_map(NULL, sizeof **ledger, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)))
        error = -ENOMEM;
    kernel_close(fd);
    return error;
}

int ledger_join(struct ledger **ledger, const struct live_folder *folder, enum shelf shelf) {
    // A process that has closed the run removes the ledger and then the folder, unless it dies.
    for (int attempt = 0; attempt < 2 * PATIENCE_MS; attempt++) {
        bool has_folder = shelf == SHELF_OWN && live_folder_make(folder);
        int error = map_file(ledger, folder, shelf);
        if (error == -ENOENT && has_folder)
            continue;
        if (error || ledger_keep_open(*ledger))
            return error;
        ledger_unmap(*ledger);
        if (attempt == PATIENCE_MS)
            shelf_remove_file(folder, shelf, LEDGER_NAME);
        pause_briefly();
    }
    return -EBUSY;
}

struct ledger *ledger_in_memory(void) {
    return kernel_map(NULL, sizeof(struct ledger), PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

void ledger_unmap(struct ledger *ledger) {
    kernel_unmap(ledger, sizeof *ledger);
}

int ledger_read(struct ledger *copy, const struct live_folder *folder, enum shelf shelf) {
    struct file_place place;
    *copy = (struct ledger){0};
    int fd = place_open(shelf_place(folder, shelf, LEDGER_NAME, &place), O_RDONLY);
    if (fd < 0)
        return fd;
    long size = KERNEL(SYS_read, fd, copy, sizeof *copy);
    kernel_close(fd);
    return size < 0 ? (int)size : 0;
}

bool ledger_keep_open(struct ledger *ledger) {
    uint32_t state = ledger->state;
    while (state != LEDGER_OPEN && state != LEDGER_CLOSED &&
           !atomic_compare_exchange_weak(&ledger->state, &state, LEDGER_OPEN)) {
    }
    return state != LEDGER_CLOSED;
}

enum life ledger_holder_life(const struct ledger *ledger) {
    return ledger->has_holder ? process_life(&ledger->holder) : LIFE_ENDED;
}
