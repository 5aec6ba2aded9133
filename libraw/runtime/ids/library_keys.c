#include "libraw/runtime/ids/library_keys.h"

#include <stdatomic.h>

#include "libraw/os/kernel.h"

enum { FIRST_BYTES = 4096 };

// Some of one library's keys, in a mapping of their own. Each further list is twice as long.
struct key_list {
    struct key_list *_Atomic next;
    uintptr_t start, end;
    size_t bytes, count;
    uint64_t keys[];
};

static struct key_list *_Atomic lists; // newest first

bool library_keys_exist(void) {
    return lists;
}

bool library_keys_add(const struct loaded_module *library, uint64_t key) {
    struct key_list *list = lists;
    while (list && list->start != library->start)
        list = list->next;
    if (!list || sizeof *list + (list->count + 1) * sizeof key > list->bytes) {
        size_t bytes = list ? 2 * list->bytes : FIRST_BYTES;
        if (!(list = kernel_allocate(bytes)))
            return false;
        *list = (struct key_list){lists, library->start, library->end, bytes, 0};
        lists = list;
    }
    list->keys[list->count++] = key;
    return true;
}

static void forget_lists(bool (*is_gone)(const struct key_list *, const uintptr_t *),
                         const uintptr_t *range, key_forgetter *forget) {
    for (struct key_list *_Atomic *link = &lists, *list; (list = *link);) {
        if (!is_gone(list, range)) {
            link = &list->next;
            continue;
        }
        for (size_t i = 0; i < list->count; i++)
            forget(list->keys[i]);
        *link = list->next;
        kernel_unmap(list, list->bytes);
    }
}

static bool overlaps(const struct key_list *list, const uintptr_t *range) {
    return list->start < range[1] && list->end > range[0];
}

void library_keys_forget_between(uintptr_t start, uintptr_t end, key_forgetter *forget) {
    forget_lists(overlaps, (const uintptr_t[]){start, end}, forget);
}

// It reads nothing of the library, which another thread may be unloading.
static bool is_unmapped(const struct key_list *list, const uintptr_t *range) {
    (void)range;
    return KERNEL(SYS_madvise, list->start, 1, MADV_WILLNEED) == -ENOMEM;
}

void library_keys_forget_unloaded(key_forgetter *forget) {
    forget_lists(is_unmapped, NULL, forget);
}
