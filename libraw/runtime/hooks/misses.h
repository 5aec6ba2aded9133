// What a hook does when the fast path fails. Both kinds of hooks share it.
#pragma once

#include "libraw/runtime/thread/fast_path.h"

// One run of a hook.
struct hook_call {
    struct call call;    // `function` is 0 at one of gcc's __return__ hooks
    uintptr_t site;      // where the hook returns to
    uintptr_t call_site; // where the function returns to
    void (*hook)(void), (*entry_hook)(void);
};

// Whether the hook belongs to a skipped function, and could not be patched out.
ALWAYS_INLINE bool is_idle_site(uintptr_t function, uintptr_t site) {
    return (!function || id_table_find(&skipped_by_address, function)) &&
           id_table_find(&idle_sites, site);
}

// These use only the general registers until the slow path has saved the others.
void enter_after_miss(const struct hook_call *hook);
void exit_after_miss(const struct hook_call *hook);
