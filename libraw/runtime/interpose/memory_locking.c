// mlockall, for the program's memory alone.
#include "libraw/os/kernel.h"
#include "libraw/runtime/ids/loaded_module.h"
#include "libraw/runtime/interpose/wrappers.h"
#include "libraw/runtime/support/mappings.h"
#include "libraw/runtime/syscalls/own_memory.h"

struct locking {
    bool is_rehearsal; // which only adds up the sizes
    int flags;
    uint64_t bytes;
};

static bool lock_mapping(void *context, const struct mapping *mapping) {
    struct locking *locking = context;
    for (uintptr_t start = mapping->start; start < mapping->end;) {
        struct address_range ours = own_memory_after(start);
        uintptr_t end = ours.start < mapping->end ? ours.start : mapping->end;
        if (start < end && locking->is_rehearsal)
            locking->bytes += end - start;
        else if (start < end) // like mlockall, this ignores pages that cannot be brought in
            KERNEL(SYS_mlock2, start, end - start,
                   locking->flags & MCL_ONFAULT ? MLOCK_ONFAULT : 0);
        start = ours.end;
    }
    return true;
}

// The kernel refuses if the whole address space, ours included, exceeds the allowance.
static int lock_piecemeal(int (*lock_all)(int), int flags) {
    struct locking locking = {.is_rehearsal = true, .flags = flags};
    if (!mappings_visit(lock_mapping, &locking) || locking.bytes > kernel_limit(RLIMIT_MEMLOCK))
        return -1;
    locking.is_rehearsal = false;
    mappings_visit(lock_mapping, &locking);
    return flags & MCL_FUTURE ? lock_all(flags & ~MCL_CURRENT) : 0;
}

static void list_own_image(void) {
    static atomic_flag is_listed;
    struct loaded_module self;
    if (!atomic_flag_test_and_set(&is_listed) &&
        loaded_module_find((uintptr_t)list_own_image, &self) && !self.is_program)
        own_memory_add((struct address_range){self.start, self.end});
}

int fprof_internal_lock_memory(int (*lock_all)(int), int flags) {
    list_own_image();
    if (flags & MCL_FUTURE)
        own_memory_expect_locking();
    int result = lock_all(flags);
    if (result != 0 && errno == ENOMEM)
        result = lock_piecemeal(lock_all, flags);
    own_memory_unlock_all();
    return result;
}
