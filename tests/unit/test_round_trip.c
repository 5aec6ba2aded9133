// Random calls go through the real encoder and reader, and must give back the model's tree.
#include <sys/mman.h>
#include <unistd.h>

#include "libraw/reader/events.h"
#include "tests/unit/unit.h"

enum { THREADS = 3, FUNCTIONS = 3000, START_NS = 5000000 };

struct scenario {
    uint64_t seed;
    uint32_t frames, drop_percent;
    uint32_t functions, enter_percent;
    uint32_t max_depth, max_events; // in a frame
};

struct figures {
    uint64_t calls, self_ns;
    uint64_t entry_ns; // the sum of the times of all entries
};

// The model and the reader share one numbering of paths. The first nodes are the threads.
struct node {
    uint32_t parent, function;
    struct figures expected, actual;
};

struct model_thread {
    uint32_t node, depth;
    uint64_t time_ns, event_count;
    uint64_t dropped_events, dropped_ns; // since the last frame that was kept
    bool was_kept;
};

struct world {
    struct scenario scenario;
    ARRAY(struct node) nodes;
    struct index_map children;
    struct model_thread threads[THREADS];
    uint64_t lost_events, lost_ns;
    struct catalog_entry *catalog;
    struct spool_block *block;
    struct encoder encoder;
    int fd;

    struct dump dump;
    uint32_t read_node;
    uint64_t read_ns;
};

static uint32_t roll(struct world *world, uint32_t bound) {
    return random_below(&world->scenario.seed, bound);
}

static uint32_t child_of(struct world *world, uint32_t parent, uint32_t function) {
    uint32_t node = index_map_add(&world->children, parent, function, (uint32_t)world->nodes.count);
    if (node == world->nodes.count)
        ARRAY_PUSH(world->nodes, (struct node){parent, function});
    return node;
}

// Mostly what fits a byte, often the values around the escape, and at times far more.
static uint32_t random_delta(struct world *world) {
    uint32_t kind = roll(world, 50);
    return kind > 2 ? roll(world, 60) : kind ? 250 + roll(world, 10) : roll(world, 60000);
}

static void store_stack(struct world *world, const struct model_thread *thread) {
    world->block->depth = thread->depth;
    for (uint32_t i = stored_depth(thread->depth), node = thread->node; i--;) {
        world->block->stack[i] = FIRST_CATALOG_ID + world->nodes.items[node].function;
        node = world->nodes.items[node].parent;
    }
}

// Returns the event's id.
static uint32_t step(struct world *world, struct model_thread *thread, uint64_t now_ns,
                     bool is_kept) {
    const struct scenario *scenario = &world->scenario;
    if (is_kept)
        world->nodes.items[thread->node].expected.self_ns += now_ns - thread->time_ns;
    thread->time_ns = now_ns;
    if (thread->depth == scenario->max_depth ||
        (thread->depth && roll(world, 100) >= scenario->enter_percent)) {
        thread->node = world->nodes.items[thread->node].parent;
        thread->depth--;
        return CODE_EXIT;
    }
    uint32_t function = roll(world, scenario->functions);
    thread->node = child_of(world, thread->node, function);
    thread->depth++;
    world->nodes.items[thread->node].expected.calls += is_kept;
    world->nodes.items[thread->node].expected.entry_ns += is_kept ? now_ns : 0;
    return FIRST_CATALOG_ID + function;
}

// A loss is known only once a later frame of the thread arrives.
static void count_losses(struct world *world, struct model_thread *thread) {
    world->lost_events += thread->dropped_events;
    world->lost_ns += thread->was_kept ? thread->dropped_ns : 0;
    thread->dropped_events = thread->dropped_ns = 0;
    thread->was_kept = true;
}

static void play_frame(struct world *world, uint32_t tid, bool is_kept) {
    struct model_thread *thread = &world->threads[tid];
    struct spool_block *block = world->block;
    uint32_t quarter_ns_per_tick = 1 + roll(world, 8), most = world->scenario.max_events;
    uint32_t count = roll(world, 3) ? 1 + roll(world, most) : most;
    struct frame_facts facts = {.first_event = thread->event_count,
                                .start_ns = thread->time_ns,
                                .scale = (uint64_t)quarter_ns_per_tick << (SCALE_SHIFT - 2),
                                .thread_key = tid,
                                .tid = tid};
    block->start = roll(world, RING_SLOTS);
    store_stack(world, thread);
    for (uint64_t i = 0, ticks = 0; i < count; i++) {
        ticks += random_delta(world);
        uint32_t id =
            step(world, thread, facts.start_ns + ticks * quarter_ns_per_tick / 4, is_kept);
        block->ring[(block->start + i) % RING_SLOTS] = slot_for(id) | ticks;
    }
    block->ring[(block->start + count) % RING_SLOTS] = slot_for(CODE_NONE);
    thread->event_count += count;
    if (!is_kept) {
        thread->dropped_events += count;
        thread->dropped_ns += thread->time_ns - facts.start_ns;
        return;
    }
    count_losses(world, thread);
    struct catalog_view catalog = {(const uint8_t *)world->catalog,
                                   (FIRST_CATALOG_ID + FUNCTIONS) * sizeof *world->catalog};
    struct piece frame =
        encode_events(&world->encoder, &(struct process_facts){.pid = 1}, &facts, block, catalog);
    assert_true(frame.size);
    assert_int_equal(write(world->fd, frame.bytes, frame.size), frame.size);
}

static void record(struct world *world) {
    world->fd = memfd_create("dump", 0);
    world->block = checked(aligned_alloc(_Alignof(struct spool_block), sizeof *world->block));
    memset(world->block, 0, sizeof *world->block);
    world->catalog = allocate_zeroed(FIRST_CATALOG_ID + FUNCTIONS, sizeof *world->catalog);
    for (uint32_t i = 0; i < FUNCTIONS; i++)
        world->catalog[FIRST_CATALOG_ID + i] =
            (struct catalog_entry){.kind = CATALOG_FUNCTION, .address = i};
    for (uint32_t tid = 0; tid < THREADS; tid++) {
        ARRAY_PUSH(world->nodes, (struct node){0});
        world->threads[tid] = (struct model_thread){.node = tid, .time_ns = START_NS + tid};
    }
    for (uint32_t left = world->scenario.frames; left--;)
        play_frame(world, roll(world, THREADS),
                   !left || roll(world, 100) >= world->scenario.drop_percent);
    free(world->block);
    free(world->catalog);
    encoder_release(&world->encoder);
}

static bool take_batch(void *context, const struct batch *batch) {
    struct world *world = context;
    const struct dump *dump = &world->dump;
    if (batch->is_first) {
        world->read_node = dump->threads.items[batch->thread].tid;
        world->read_ns = dump->threads.items[batch->thread].start_ns;
    }
    for (size_t i = 0; i < batch->count; i++) {
        uint32_t event = batch->events[i];
        struct node *node = &world->nodes.items[world->read_node];
        node->actual.self_ns += batch->time_ns[i] - world->read_ns;
        world->read_ns = batch->time_ns[i];
        if (event_leaves(event)) {
            assert_true(world->read_node >= THREADS);
            world->read_node = node->parent;
        } else if (event_enters(event)) {
            const struct function *function = &dump->functions.items[event_function(event)];
            world->read_node =
                child_of(world, world->read_node,
                         function->kind == FUNCTION_CODE ? (uint32_t)function->address
                                                         : FUNCTIONS + event_function(event));
        }
        if (event_kind(event) == EVENT_ENTER) {
            world->nodes.items[world->read_node].actual.calls++;
            world->nodes.items[world->read_node].actual.entry_ns +=
                dump->origin_ns + batch->time_ns[i];
        }
    }
    assert_true(!batch->is_last || world->read_node < THREADS);
    return true;
}

static void read_back(struct world *world) {
    AUTO_FREE char *path = format_text("/proc/self/fd/%d", world->fd);
    struct messages messages = {0};
    struct findings findings = {0};
    assert_true(dump_open(&world->dump, (const char *[]){path}, 1, &messages));
    struct stretch stretches[THREADS];
    for (uint32_t i = 0; i < world->dump.threads.count; i++)
        stretches[i] = stretch_of_thread(&world->dump, i);
    assert_true(read_stretches(&world->dump, stretches, world->dump.threads.count, true, &findings,
                               take_batch, world));
    assert_int_equal(world->dump.at_open.damaged_places + findings.damaged_places, 0);
    assert_int_equal(findings.stray_exits, 0);
    assert_int_equal(findings.lost_events, world->lost_events);
    assert_int_equal(findings.lost_ns, world->lost_ns);
    dump_close(&world->dump);
    close(world->fd);
}

static void compare_paths(const struct world *world) {
    uint64_t lost_ns = 0;
    ARRAY_EACH(node, world->nodes) {
        assert_int_equal(node->actual.calls, node->expected.calls);
        assert_int_equal(node->actual.entry_ns, node->expected.entry_ns);
        if (node->function == FUNCTIONS + FUNCTION_LOST)
            lost_ns += node->actual.self_ns;
        else
            assert_int_equal(node->actual.self_ns, node->expected.self_ns);
    }
    assert_int_equal(lost_ns, world->lost_ns);
}

// For when the outermost callers are beyond what a frame lists.
static void compare_calls_from_each_caller(const struct world *world) {
    enum { FEW = 8 };
    uint64_t expected[FEW][FEW] = {0}, actual[FEW][FEW] = {0}, orphans = 0;
    ARRAY_EACH(node, world->nodes) {
        uint32_t caller = world->nodes.items[node->parent].function;
        if (caller == FUNCTIONS + FUNCTION_UNKNOWN)
            orphans += node->actual.calls;
        if (caller < FEW && node->function < FEW) {
            expected[caller][node->function] += node->expected.calls;
            actual[caller][node->function] += node->actual.calls;
        }
    }
    assert_int_equal(orphans, 0);
    assert_memory_equal(actual, expected, sizeof actual);
}

static void check(struct scenario scenario, void (*compare)(const struct world *)) {
    struct world world = {.scenario = scenario};
    record(&world);
    read_back(&world);
    compare(&world);
    free(world.nodes.items);
    index_map_free(&world.children);
}

static void check_small_frames(uint32_t drop_percent) {
    for (uint64_t seed = 1; seed <= 300; seed++)
        check((struct scenario){seed, 30, drop_percent, .functions = 1 + (uint32_t)seed % 40,
                                .enter_percent = 40 + (uint32_t)seed % 21, .max_depth = 200,
                                .max_events = 1 + (uint32_t)seed * 2},
              compare_paths);
}

TEST(small_frames) {
    check_small_frames(0);
}

TEST(small_frames_of_which_some_are_dropped) {
    check_small_frames(30);
}

TEST(full_frames) {
    check((struct scenario){1, 12, 0, FUNCTIONS, 50, 3, MAX_FRAME_EVENTS}, compare_paths);
    check((struct scenario){2, 12, 30, 2, 50, 12, MAX_FRAME_EVENTS}, compare_paths);
    check((struct scenario){3, 12, 30, 1, 50, 1, MAX_FRAME_EVENTS}, compare_paths);
}

TEST(stacks_deeper_than_a_frame_lists) {
    check((struct scenario){4, 12, 0, 5, 80, MAX_DEPTH, MAX_FRAME_EVENTS}, compare_paths);
    check((struct scenario){5, 20, 30, 5, 80, MAX_DEPTH, MAX_FRAME_EVENTS},
          compare_calls_from_each_caller);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(small_frames),
        cmocka_unit_test(small_frames_of_which_some_are_dropped),
        cmocka_unit_test(full_frames),
        cmocka_unit_test(stacks_deeper_than_a_frame_lists),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
