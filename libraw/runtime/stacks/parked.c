#include "libraw/runtime/stacks/parked.h"

#include <string.h>

#include "libraw/os/kernel.h"

enum {
    UNIT = 64,
    SIZE_CLASSES = 32,
    FIRST_ARENA_BYTES = 64 << 10,
    MAX_ASIDE_BYTES = 16 << 20,
};

enum place { IN_NO_TREE, BY_STACK, BY_CONTEXT, PLACES };

// Entries lie in one arena, which may move, and refer to each other by their offsets in UNITs.
// Each takes a power of two of those. 0 is no entry.
static struct store {
    char *bytes;
    size_t size, capacity, aside_bytes;
    uint32_t free_lists[SIZE_CLASSES]; // linked by `left`
    uint32_t roots[PLACES];
    uint32_t last_serial;
    bool is_changing;
} store;

static struct parked *entry_at(uint32_t offset) {
    return offset ? (struct parked *)(store.bytes + (size_t)offset * UNIT) : NULL;
}

static uint32_t offset_of(const struct parked *parked) {
    return (uint32_t)parked->token;
}

static size_t bytes_of(unsigned size_class) {
    return (size_t)UNIT << size_class;
}

// A fork may have caught another thread in the middle of a change. The child then starts afresh.
static void begin_use(void) {
    if (store.is_changing)
        store = (struct store){.last_serial = store.last_serial};
}

static void set_changing(bool is_changing) {
    atomic_thread_fence(memory_order_seq_cst);
    store.is_changing = is_changing;
    atomic_thread_fence(memory_order_seq_cst);
}

// The trees are treaps: ordered by key, and heaps by this, which keeps them balanced.
static uint64_t priority(uint32_t offset) {
    return id_hash(id_hash(entry_at(offset)->token) ^ offset);
}

static uint32_t *link_toward(uint32_t from, uint64_t key) {
    return key < entry_at(from)->key ? &entry_at(from)->left : &entry_at(from)->right;
}

static void insert(struct parked *parked, enum place place, uint64_t key) {
    uint32_t *link = &store.roots[place], *left = &parked->left, *right = &parked->right;
    while (*link && priority(*link) > priority(offset_of(parked)))
        link = link_toward(*link, key);
    for (uint32_t rest = *link; rest; rest = *link_toward(rest, key)) {
        uint32_t **side = key < entry_at(rest)->key ? &right : &left;
        **side = rest;
        *side = link_toward(rest, key);
    }
    *left = *right = 0;
    *link = offset_of(parked);
    parked->key = key;
    parked->place = (uint8_t)place;
    store.aside_bytes += place == BY_CONTEXT ? bytes_of(parked->size_class) : 0;
}

static void detach(struct parked *parked) {
    if (parked->place == IN_NO_TREE)
        return;
    uint32_t *link = &store.roots[parked->place], left = parked->left, right = parked->right;
    while (*link != offset_of(parked))
        link = link_toward(*link, parked->key);
    while (left && right) {
        uint32_t *side = priority(left) > priority(right) ? &left : &right;
        *link = *side;
        link = link_toward(*side, parked->key);
        *side = *link;
    }
    *link = left ?: right;
    store.aside_bytes -= parked->place == BY_CONTEXT ? bytes_of(parked->size_class) : 0;
    parked->place = IN_NO_TREE;
}

static struct parked *first_above(enum place place, uint64_t key) {
    uint32_t found = 0;
    for (uint32_t at = store.roots[place]; at; at = *link_toward(at, key))
        found = key < entry_at(at)->key ? at : found;
    return entry_at(found);
}

static void release(struct parked *parked) {
    detach(parked);
    parked->left = store.free_lists[parked->size_class];
    store.free_lists[parked->size_class] = offset_of(parked);
    parked->token = 0;
}

static void set_aside(struct parked *parked) {
    uintptr_t context = (uintptr_t)parked->context;
    struct parked *earlier = context ? first_above(BY_CONTEXT, context - 1) : NULL;
    if (earlier && earlier->key == context) // which has been overwritten since
        release(earlier);
    while (store.aside_bytes > MAX_ASIDE_BYTES)
        release(entry_at(store.roots[BY_CONTEXT]));
    detach(parked);
    if (context)
        insert(parked, BY_CONTEXT, context);
    else
        release(parked);
}

static bool grow_arena(size_t wanted) {
    size_t capacity = wanted < FIRST_ARENA_BYTES ? FIRST_ARENA_BYTES : 2 * wanted;
    long bytes = store.bytes
                     ? KERNEL(SYS_mremap, store.bytes, store.capacity, capacity, MREMAP_MAYMOVE)
                     : (long)kernel_allocate(capacity);
    if (bytes <= 0)
        return false;
    store.bytes = (char *)bytes;
    store.capacity = capacity;
    return true;
}

static uint32_t allocate(unsigned size_class) {
    uint32_t offset = store.free_lists[size_class];
    if (offset) {
        store.free_lists[size_class] = entry_at(offset)->left;
        return offset;
    }
    size_t start = store.size ?: UNIT, end = start + bytes_of(size_class);
    if (end / UNIT > UINT32_MAX || (end > store.capacity && !grow_arena(end)))
        return 0;
    store.size = end;
    return (uint32_t)(start / UNIT);
}

uint64_t parked_add(const struct thread *thread, uint32_t depth, const void *context,
                    bool is_own_stack) {
    size_t calls_bytes = depth * sizeof(struct call);
    unsigned size_class = 0;
    while (bytes_of(size_class) < sizeof(struct parked) + calls_bytes)
        size_class++;
    begin_use();
    set_changing(true);
    for (struct parked *other; !is_own_stack &&
                               (other = first_above(BY_STACK, thread->stack.low)) &&
                               other->stack.low < thread->stack.high;)
        set_aside(other);
    uint32_t offset = allocate(size_class);
    struct parked *parked = entry_at(offset);
    if (parked) {
        store.last_serial = store.last_serial + 1 ?: 1;
        *parked = (struct parked){.token = (uint64_t)store.last_serial << 32 | offset,
                                  .context = context,
                                  .stack = thread->stack,
                                  .depth = depth,
                                  .size_class = (uint8_t)size_class};
        memcpy(parked->calls, thread->calls + 1, calls_bytes);
        if (!is_own_stack)
            insert(parked, BY_STACK, parked->stack.high);
    }
    set_changing(false);
    return parked ? parked->token : 0;
}

struct parked *parked_by_token(uint64_t token) {
    begin_use();
    struct parked *parked =
        (size_t)(uint32_t)token * UNIT < store.size ? entry_at((uint32_t)token) : NULL;
    return parked && parked->token == token ? parked : NULL;
}

struct parked *parked_above(uintptr_t address) {
    begin_use();
    return first_above(BY_STACK, address);
}

void parked_remove(struct parked *parked) {
    set_changing(true);
    release(parked);
    set_changing(false);
}

void parked_displace(struct parked *parked) {
    set_changing(true);
    set_aside(parked);
    set_changing(false);
}
