#include "cli/record/policy/excerpt.h"

static void take_head(struct excerpt *excerpt) {
    const struct events_head *head = &excerpt->head;
    excerpt->process_key = head->process_key;
    excerpt->pid = head->pid;
    excerpt->facts = (struct frame_facts){.first_event = head->first_event,
                                          .start_ns = head->start_ns,
                                          .scale = head->scale,
                                          .cpu_ns = head->cpu_ns,
                                          .wall_ns = head->wall_ns,
                                          .thread_key = head->thread_key,
                                          .tid = head->tid,
                                          .tick_ns = head->tick_ns,
                                          .hook_cost = head->hook_cost};
    excerpt->calls.count = excerpt->spans.count = 0;
    ARRAY_EACH(function, head->stack)
        ARRAY_PUSH(excerpt->calls, *function);
    ARRAY_EACH(span, head->spans)
        ARRAY_PUSH(excerpt->spans, span->id);
}

bool excerpt_from_record(struct excerpt *excerpt, const struct record *record,
                         struct inflater *inflater, struct known_functions *known) {
    const struct events_head *head = &excerpt->head;
    bool is_sound = events_head_unpack(&excerpt->head, record->head, &known->table, &known->table);
    known_functions_catch_up(known);
    struct columns *columns = &excerpt->columns;
    if (!is_sound || !columns_inflate(columns, inflater, head, record->body))
        return false;
    take_head(excerpt);
    ARRAY_RESERVE(excerpt->events, head->event_count);
    uint32_t ticks = 0;
    for (size_t i = 0; i < head->event_count; i++) {
        uint32_t code = columns->codes[i];
        if (code >= FIRST_ENTRY_CODE)
            code = FIRST_ENTRY_CODE + head->functions.items[code - FIRST_ENTRY_CODE];
        ticks += (uint32_t)columns_next_delta(columns, i);
        excerpt->events.items[i] = (struct excerpt_event){code, ticks};
    }
    excerpt->events.count = head->event_count;
    return !columns->escapes.failed;
}

static uint32_t function_of(const index_array *function_of_id, uint32_t id) {
    return id < function_of_id->count ? function_of_id->items[id] : NO_INDEX;
}

static bool take_open(index_array *open, const index_array *function_of_id, uint32_t id) {
    uint32_t function = function_of(function_of_id, id);
    ARRAY_PUSH(*open, function);
    return function != NO_INDEX;
}

// It stops short at a function that is newer than the map.
static void take_ring(struct excerpt *excerpt, const struct spool_block *block,
                      const index_array *function_of_id) {
    ARRAY_RESERVE(excerpt->events, MAX_FRAME_EVENTS);
    uint32_t count = 0;
    for (uint32_t start = block->start; count < MAX_FRAME_EVENTS; count++) {
        uint64_t slot = block->ring[(start + count) % RING_SLOTS];
        uint32_t code = slot_id(slot);
        if (code >= FIRST_CATALOG_ID) {
            uint32_t function = function_of(function_of_id, code);
            code = function == NO_INDEX ? CODE_NONE : FIRST_ENTRY_CODE + function;
        }
        if (code == CODE_NONE)
            break;
        excerpt->events.items[count] = (struct excerpt_event){code, (uint32_t)slot};
    }
    excerpt->events.count = count;
}

bool excerpt_from_block(struct excerpt *excerpt, const struct process_facts *process,
                        const struct spool_block *block, const index_array *function_of_id) {
    uint32_t revision = block->revision;
    bool is_sound = revision % 2 == 0;
    excerpt->process_key = process->key;
    excerpt->pid = process->pid;
    excerpt->facts = block->facts;
    excerpt->calls.count = excerpt->spans.count = 0;
    for (uint32_t i = 0, depth = stored_depth(block->depth); is_sound && i < depth; i++)
        is_sound = take_open(&excerpt->calls, function_of_id, block->stack[i]);
    for (uint32_t i = 0; is_sound && i < block->span_count && i < COUNT_OF(block->spans); i++)
        is_sound = take_open(&excerpt->spans, function_of_id, block->spans[i].id);
    if (is_sound)
        take_ring(excerpt, block, function_of_id);
    atomic_thread_fence(memory_order_acquire);
    return is_sound && block->revision == revision;
}

void excerpt_free(struct excerpt *excerpt) {
    free(excerpt->calls.items);
    free(excerpt->spans.items);
    free(excerpt->events.items);
    events_head_free(&excerpt->head);
}
