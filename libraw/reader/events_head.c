#include "libraw/reader/events_head.h"

// In functions_by_place, where the others have their module.
#define SPAN_PLACE (NO_INDEX - 1)

// Far above any real clock or hook, and low enough that no sum of times overflows.
#define MAX_SCALE (UINT64_C(1) << (SCALE_SHIFT + 12))
enum { MAX_HOOK_COST = 1 << 30 };

static struct module_identity unpack_identity(struct unpacker *bytes) {
    struct module_identity module = {.path = unpack_string(bytes, MAX_PATH_BYTES)};
    module.build_id_size = unpack_at_most(bytes, MAX_BUILD_ID_BYTES);
    module.build_id = unpack_bytes(bytes, module.build_id_size).at;
    module.file_size = unpack_varint(bytes);
    module.mtime_ns = unpack_varint(bytes);
    return module;
}

uint32_t module_unpack(struct unpacker *bytes, const struct dump *dump, struct dump *growing) {
    const uint8_t *start = bytes->at;
    unpack_identity(bytes);
    size_t size = (size_t)(bytes->at - start);
    if (bytes->failed)
        return NO_INDEX;
    if (!growing)
        return intern_find(&dump->packed_modules, start, size);
    uint32_t index = intern_add(&growing->packed_modules, start, size);
    if (index == growing->modules.count) {
        struct unpacker copy = unpacker_over(
            (const uint8_t *)growing->packed_modules.entries.items[index].bytes, size);
        ARRAY_PUSH(growing->modules, unpack_identity(&copy));
    }
    return index;
}

static uint32_t find_function(const struct dump *dump, struct dump *growing, uint32_t place,
                              uint64_t address) {
    uint32_t index = index_map_get(&dump->functions_by_place, place, address);
    if (index != NO_INDEX || !growing || dump->functions.count > MAX_FUNCTIONS)
        return index;
    struct function function = {FUNCTION_CODE, place, .address = address};
    if (place == SPAN_PLACE) {
        const char *category = dump->packed_spans.entries.items[address].bytes;
        function = (struct function){FUNCTION_SPAN, NO_INDEX, .category = category,
                                     .name = category + strlen(category) + 1};
    }
    ARRAY_PUSH(growing->functions, function);
    return index_map_add(&growing->functions_by_place, place, address,
                         (uint32_t)growing->functions.count - 1);
}

uint32_t function_add(struct dump *dump, uint32_t module, uint64_t address) {
    return find_function(dump, dump, module, address);
}

static uint32_t find_span(const struct dump *dump, struct dump *growing, const void *packed,
                          size_t size) {
    uint32_t span = growing ? intern_add(&growing->packed_spans, packed, size)
                            : intern_find(&dump->packed_spans, packed, size);
    return span == NO_INDEX ? NO_INDEX : find_function(dump, growing, SPAN_PLACE, span);
}

uint32_t span_add(struct dump *dump, const void *packed, size_t size) {
    return find_span(dump, dump, packed, size);
}

// Each frame lists much the same functions as the last, and looking them up is most of opening.
static uint32_t find_cached(struct events_head *head, const struct dump *dump, struct dump *growing,
                            uint32_t module, uint64_t address) {
    uint32_t *recent =
        &head->recent[(address + module) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - RECENT_BITS)];
    if (*recent && *recent < dump->functions.count &&
        dump->functions.items[*recent].address == address &&
        dump->functions.items[*recent].module == module)
        return *recent;
    uint32_t index = find_function(dump, growing, module, address);
    *recent = index == NO_INDEX ? 0 : index;
    return index;
}

static uint32_t unpack_entry(struct events_head *head, struct unpacker *bytes,
                             const struct dump *dump, struct dump *growing) {
    uint32_t tag = unpack_at_most(bytes, (uint32_t)head->modules.count + FIRST_MODULE_TAG - 1);
    if (tag != TAG_SPAN) {
        uint64_t address = unpack_varint(bytes);
        uint32_t module =
            tag == TAG_NO_MODULE ? NO_INDEX : head->modules.items[tag - FIRST_MODULE_TAG];
        return bytes->failed ? NO_INDEX : find_cached(head, dump, growing, module, address);
    }
    const uint8_t *start = bytes->at;
    unpack_string(bytes, MAX_LABEL_BYTES);
    unpack_string(bytes, MAX_LABEL_BYTES);
    return bytes->failed ? NO_INDEX : find_span(dump, growing, start, (size_t)(bytes->at - start));
}

static uint32_t unpack_code(const struct events_head *head, struct unpacker *bytes,
                            const struct dump *dump, enum function_kind kind) {
    uint32_t entry = unpack_u32(bytes) - FIRST_ENTRY_CODE;
    if (entry < head->functions.count &&
        dump->functions.items[head->functions.items[entry]].kind == kind)
        return head->functions.items[entry];
    unpacker_fail(bytes);
    return 0;
}

static void unpack_facts(struct events_head *head, struct unpacker *bytes) {
    head->process_key = unpack_varint(bytes);
    head->pid = unpack_u32(bytes);
    head->process_name = unpack_string(bytes, MAX_LABEL_BYTES);
    head->thread_key = unpack_u32(bytes);
    head->tid = unpack_u32(bytes);
    head->thread_name = unpack_string(bytes, MAX_LABEL_BYTES);
    head->track_pid = unpack_u32(bytes);
    head->track_tid = unpack_u32(bytes);
    head->track_name = unpack_string(bytes, MAX_LABEL_BYTES);
    head->cpu_ns = unpack_varint(bytes);
    head->wall_ns = unpack_varint(bytes);
    head->clock_source = unpack_u32(bytes);
    head->tick_ns = unpack_u32(bytes);
    head->hook_cost = unpack_at_most(bytes, MAX_HOOK_COST);
    head->scale = unpack_varint(bytes);
    head->start_ns = unpack_varint(bytes);
    head->alive_ns = unpack_varint(bytes);
    head->first_event = unpack_varint(bytes);
    head->event_count = unpack_at_most(bytes, MAX_FRAME_EVENTS);
    head->escapes_size = unpack_u32(bytes);
    head->marks_size = unpack_u32(bytes);
    if (head->scale > MAX_SCALE || head->start_ns > MAX_TIME_NS || head->alive_ns > MAX_TIME_NS ||
        head->first_event > INT64_MAX)
        unpacker_fail(bytes);
    head->alive_ns += head->start_ns;
}

bool events_head_unpack(struct events_head *head, struct unpacker bytes, const struct dump *dump,
                        struct dump *growing) {
    enum { MAX_ENTRIES = MAX_FRAME_EVENTS + MAX_STORED_STACK + MAX_STORED_SPANS };
    head->modules.count = head->functions.count = head->stack.count = head->spans.count = 0;
    unpack_facts(head, &bytes);
    for (uint32_t left = unpack_at_most(&bytes, MAX_ENTRIES); left; left--) {
        uint32_t module = module_unpack(&bytes, dump, growing);
        if (module == NO_INDEX)
            return false;
        ARRAY_PUSH(head->modules, module);
    }
    for (uint32_t left = unpack_at_most(&bytes, MAX_ENTRIES); left; left--) {
        uint32_t function = unpack_entry(head, &bytes, dump, growing);
        if (function == NO_INDEX)
            return false;
        ARRAY_PUSH(head->functions, function);
    }
    head->depth = unpack_at_most(&bytes, MAX_DEPTH);
    for (uint32_t left = stored_depth(head->depth); left && !bytes.failed; left--)
        ARRAY_PUSH(head->stack, unpack_code(head, &bytes, dump, FUNCTION_CODE));
    for (uint32_t left = unpack_at_most(&bytes, MAX_STORED_SPANS); left; left--) {
        struct stored_span span = {.id = unpack_code(head, &bytes, dump, FUNCTION_SPAN)};
        span.depth = unpack_at_most(&bytes, head->depth);
        ARRAY_PUSH(head->spans, span);
    }
    head->lows = (struct frame_lows){0};
    if ((head->has_lows = unpacker_left(&bytes) > 0)) {
        head->lows.depth = unpack_at_most(&bytes, head->depth);
        head->lows.span_count = unpack_at_most(&bytes, (uint32_t)head->spans.count);
        head->lows.moves_spans = unpack_at_most(&bytes, 1);
    }
    return !bytes.failed;
}

void events_head_free(struct events_head *head) {
    free(head->modules.items);
    free(head->functions.items);
    free(head->stack.items);
    free(head->spans.items);
}
