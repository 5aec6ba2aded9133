#include "libraw/runtime/support/process_page.h"

#include <linux/futex.h>

#include "libraw/os/kernel.h"

enum { UNLOCKED, LOCKED, CONTENDED };

struct process_page process_page;

void process_lock(void) {
    _Atomic uint32_t *lock = &process_page.lock;
    uint32_t unlocked = UNLOCKED;
    if (atomic_compare_exchange_strong(lock, &unlocked, LOCKED))
        return;
    while (atomic_exchange(lock, CONTENDED) != UNLOCKED)
        KERNEL(SYS_futex, lock, FUTEX_WAIT_PRIVATE, CONTENDED);
}

void process_unlock(void) {
    if (atomic_exchange(&process_page.lock, UNLOCKED) == CONTENDED)
        KERNEL(SYS_futex, &process_page.lock, FUTEX_WAKE_PRIVATE, 1);
}
