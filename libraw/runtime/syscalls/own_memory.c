#include "libraw/runtime/syscalls/own_memory.h"

#include <stdatomic.h>

#include "libraw/os/kernel.h"
#include "libraw/runtime/syscalls/seccomp.h"

// Mappings beyond these go unlisted: a process with so many threads has no allowance to speak of.
enum { MAX_LISTED = 2048 };

static struct {
    _Atomic uintptr_t start, end; // a free entry has no start, and one in flux no end
} listed[MAX_LISTED];

static _Atomic int used_entries;
static _Atomic bool expects_locking;

void own_memory_add(struct address_range range) {
    for (int i = 0; i < MAX_LISTED; i++) {
        if (!listed[i].start &&
            atomic_compare_exchange_strong(&listed[i].start, &(uintptr_t){0}, range.start)) {
            listed[i].end = range.end;
            for (int used = used_entries;
                 used <= i && !atomic_compare_exchange_weak(&used_entries, &used, i + 1);) {
            }
            return;
        }
    }
}

static void unlist(long start) {
    for (int i = 0; i < used_entries; i++) {
        if (listed[i].start == (uintptr_t)start) {
            listed[i].end = 0;
            listed[i].start = 0;
        }
    }
}

static long list(long start, long size) {
    if (start >= 0)
        own_memory_add((struct address_range){(uintptr_t)start, (uintptr_t)(start + size)});
    return start;
}

// A mapping that was unlocked while it was one page stays unlocked as it grows. Out of line,
// since a thread's first mapping is made on the program's stack.
static __attribute__((noinline)) long map_unlocked(long at, long size, long protection, long flags,
                                                   long fd, long offset) {
    long page = PERMITTED(SYS_mmap, 0, 1, protection, flags & ~MAP_FIXED, fd, offset);
    if (page < 0)
        return page;
    PERMITTED(SYS_munlock, page, 1);
    long start = PERMITTED(SYS_mremap, page, 1, size,
                           MREMAP_MAYMOVE | (flags & MAP_FIXED ? MREMAP_FIXED : 0), at);
    if (start < 0)
        PERMITTED(SYS_munmap, page, 1);
    return start;
}

long own_memory_map(const long arguments[6]) {
    long size = arguments[1], flags = arguments[3];
    bool can_grow = !(flags & MAP_SHARED && flags & MAP_ANONYMOUS);
    long start = expects_locking && can_grow ? map_unlocked(arguments[0], size, arguments[2], flags,
                                                            arguments[4], arguments[5])
                                             : seccomp_call(SYS_mmap, arguments);
    return flags & MAP_FIXED ? start : list(start, size);
}

long own_memory_remap(const long arguments[6]) {
    unlist(arguments[0]);
    return list(seccomp_call(SYS_mremap, arguments), arguments[2]);
}

long own_memory_unmap(const long arguments[6]) {
    unlist(arguments[0]);
    return seccomp_call(SYS_munmap, arguments);
}

struct address_range own_memory_after(uintptr_t address) {
    struct address_range lowest = {UINTPTR_MAX, UINTPTR_MAX};
    for (int i = 0; i < used_entries; i++) {
        struct address_range range = {listed[i].start, listed[i].end};
        if (range.start && range.end > address && range.start < lowest.start)
            lowest = range;
    }
    return lowest;
}

void own_memory_expect_locking(void) {
    expects_locking = true;
}

void own_memory_unlock_all(void) {
    for (int i = 0; i < used_entries; i++) {
        struct address_range range = {listed[i].start, listed[i].end};
        if (range.start && range.end > range.start)
            PERMITTED(SYS_munlock, (long)range.start, (long)(range.end - range.start));
    }
}
