// Reading from the middle of a thread must give what reading all of it gives, whatever the thread
// did and however its frames arrived.
#include <sys/mman.h>
#include <unistd.h>

#include "libraw/format/lows.h"
#include "libraw/reader/events.h"
#include "tests/unit/unit.h"

enum { FUNCTIONS = 6, SPANS = 3, FIRST_SPAN = FIRST_CATALOG_ID + FUNCTIONS, MOST_OPEN = 60 };
enum { SEAM_EVENTS = 1 << 20, START_NS = 5000000 };
enum { WITH_SPANS = 1, WITH_SWITCHES = 2, WITH_LOSSES = 4, WITH_REPEATS = 8, MIXES = 16 };

struct writer {
    uint64_t seed;
    unsigned mix;
    uint32_t calls[MOST_OPEN + 1], depth, least_depth;
    struct stored_span spans[MOST_OPEN + 1];
    uint32_t span_count, count, ticks;
    struct frame_facts facts;
    struct spool_block *block;
    struct catalog_entry catalog[FIRST_SPAN + 2 * SPANS];
    struct encoder encoder;
    int fd;
};

static uint32_t roll(struct writer *writer, uint32_t bound) {
    return random_below(&writer->seed, bound);
}

static void put(struct writer *writer, uint32_t id) {
    writer->ticks += roll(writer, 20) ? roll(writer, 60) : roll(writer, 60000);
    writer->block->ring[writer->count++] = slot_for(id) | writer->ticks;
    writer->block->ring[writer->count] = slot_for(CODE_NONE);
}

static void enter(struct writer *writer) {
    put(writer, writer->calls[writer->depth++] = FIRST_CATALOG_ID + roll(writer, FUNCTIONS));
}

static void leave(struct writer *writer, enum event_code code) {
    put(writer, code);
    writer->depth--;
    for (uint32_t i = 0; i < writer->span_count; i++)
        writer->spans[i].depth = MINIMUM(writer->spans[i].depth, writer->depth);
}

static void step(struct writer *writer) {
    uint32_t choice = roll(writer, 300), depth = writer->depth;
    bool has_spans = writer->mix & WITH_SPANS, switches = writer->mix & WITH_SWITCHES;
    if (has_spans && choice < 3 && writer->span_count < MOST_OPEN) {
        writer->spans[writer->span_count] = (struct stored_span){FIRST_SPAN + 2 * choice, depth};
        put(writer, writer->spans[writer->span_count++].id);
    } else if (choice >= 3 && choice < 7 && writer->span_count) {
        put(writer, CODE_SPAN_END);
        writer->span_count--;
    } else if (switches && choice == 7 && depth > writer->least_depth) {
        leave(writer, CODE_SUSPEND);
    } else if (switches && choice == 8 && depth < MOST_OPEN) {
        put(writer, CODE_RESUME);
        enter(writer);
    } else if (switches && choice == 9 && !roll(writer, 10)) {
        put(writer, CODE_PAUSE);
        writer->depth = writer->span_count = 0;
    } else if (depth < MOST_OPEN && (depth <= writer->least_depth || choice % 2)) {
        enter(writer);
    } else {
        leave(writer, CODE_EXIT);
    }
}

static void append(struct writer *writer, struct piece frame) {
    assert_true(frame.size);
    assert_int_equal(write(writer->fd, frame.bytes, frame.size), frame.size);
}

static void append_events(struct writer *writer) {
    append(writer,
           encode_events(
               &writer->encoder, &(struct process_facts){.pid = 1}, &writer->facts, writer->block,
               (struct catalog_view){(uint8_t *)writer->catalog, sizeof writer->catalog}));
}

static void write_frame(struct writer *writer, bool is_kept) {
    struct spool_block *block = writer->block;
    block->depth = writer->depth;
    block->span_count = writer->span_count;
    memcpy(block->stack, writer->calls, sizeof writer->calls);
    memcpy(block->spans, writer->spans, sizeof writer->spans);
    block->ring[0] = writer->count = writer->ticks = 0;
    // Long calls are what seeking is about, so the thread often keeps its outer ones.
    if (!roll(writer, 4))
        writer->least_depth = roll(writer, 12);
    for (uint32_t left = roll(writer, 400); left; left--) {
        step(writer);
        if (is_kept && writer->mix & WITH_REPEATS && !roll(writer, 1500))
            append_events(writer);
    }
    if (is_kept)
        append_events(writer);
    writer->facts.first_event += writer->count;
    writer->facts.start_ns += ticks_to_ns(writer->ticks, writer->facts.scale) + 1;
}

// The thread's events are numbered so that a seam falls among them.
static void make_dump(struct dump *dump, uint64_t seed, unsigned mix, uint64_t dropped_ns) {
    struct writer writer = {seed, mix, .fd = memfd_create("dump", 0)};
    writer.facts = (struct frame_facts){.first_event = SEAM_EVENTS - 200 - roll(&writer, 6000),
                                        .start_ns = START_NS,
                                        .scale = 0x6789abcd,
                                        .hook_cost = 3333};
    writer.block = checked(aligned_alloc(_Alignof(struct spool_block), sizeof *writer.block));
    memset(writer.block, 0, sizeof *writer.block);
    for (uint32_t i = 0; i < FUNCTIONS; i++)
        writer.catalog[FIRST_CATALOG_ID + i] =
            (struct catalog_entry){.kind = CATALOG_FUNCTION, .address = i};
    for (uint32_t i = 0; i < SPANS; i++) {
        writer.catalog[FIRST_SPAN + 2 * i] = (struct catalog_entry){CATALOG_SPAN, .size = 3};
        memcpy(&writer.catalog[FIRST_SPAN + 2 * i + 1], (char[]){0, (char)('a' + i), 0}, 3);
    }
    append(&writer, encode_run(&writer.encoder, &(struct run_facts){0}));
    for (int left = 50; left--;)
        write_frame(&writer, !(mix & WITH_LOSSES) || left == 49 || roll(&writer, 12));
    if (dropped_ns)
        append(&writer, encode_dropped(&writer.encoder, START_NS + dropped_ns));
    AUTO_FREE char *path = format_text("/proc/self/fd/%d", writer.fd);
    assert_true(dump_open(dump, (const char *[]){path}, 1, &(struct messages){0}));
    close(writer.fd);
    free(writer.block);
    encoder_release(&writer.encoder);
}

struct reading {
    struct batch lead_in, events, lead_out;
    struct findings findings;
};

static bool keep_batch(void *context, const struct batch *batch) {
    struct reading *reading = context;
    struct batch *to = batch->is_lead_in    ? &reading->lead_in
                       : batch->is_lead_out ? &reading->lead_out
                                            : &reading->events;
    for (size_t i = 0; i < batch->count; i++)
        batch_add(to, batch->events[i], batch->time_ns[i], batch->work_ns[i],
                  event_kind(batch->events[i]) > EVENT_EXIT ? batch->extra[i] : 0);
    return true;
}

static struct reading read_stretch(const struct dump *dump, struct stretch stretch) {
    struct reading reading = {0};
    assert_true(read_stretches(dump, &stretch, 1, false, &reading.findings, keep_batch, &reading));
    return reading;
}

static void reading_free(struct reading *reading) {
    batch_free(&reading->lead_in);
    batch_free(&reading->events);
    batch_free(&reading->lead_out);
    findings_free(&reading->findings);
}

// The indices of the entries and span beginnings that are open before the event at `end`.
static index_array open_before(const struct batch *batch, size_t end) {
    index_array open = {0};
    ARRAY_RESERVE(open, end);
    for (size_t i = end, exits = 0, span_ends = 0; i--;) {
        uint32_t event = batch->events[i];
        size_t *closers = event_enters(event) || event_leaves(event) ? &exits : &span_ends;
        if (event_leaves(event) || event_kind(event) == EVENT_SPAN_END)
            ++*closers;
        else if ((event_enters(event) || event_kind(event) == EVENT_SPAN_BEGIN) && *closers)
            --*closers;
        else if (event_enters(event) || event_kind(event) == EVENT_SPAN_BEGIN)
            open.items[open.count++] = (uint32_t)i;
    }
    return open;
}

static bool is_code(const struct dump *dump, uint32_t event) {
    return dump->functions.items[event_function(event)].kind != FUNCTION_SPAN;
}

// A span moves outwards in the tree as calls return. A lead-in need not know when it last did, so
// that time is not compared.
static void check_lead_in(const struct dump *dump, const struct batch *lead_in,
                          const struct batch *whole, size_t at) {
    index_array expected = open_before(whole, at);
    assert_int_equal(lead_in->count, expected.count + 1);
    assert_int_equal(lead_in->events[expected.count], event_of(EVENT_NOTHING, 0));
    for (int begins = 0; begins < 2; begins++) {
        size_t i = expected.count;
        ARRAY_EACH(index, expected) {
            uint32_t event = whole->events[*index];
            if (event_enters(event) == begins)
                continue;
            while (event_enters(lead_in->events[--i]) == begins) {
            }
            assert_int_equal(lead_in->events[i], event);
            if (begins || is_code(dump, event))
                assert_int_equal(lead_in->time_ns[i], whole->time_ns[*index]);
        }
    }
    free(expected.items);
}

static void check_events(const struct batch *part, const struct batch *whole, size_t at,
                         bool has_same_work) {
    assert_true(at + part->count <= whole->count);
    for (size_t i = 0; i < part->count; i++) {
        assert_int_equal(part->events[i], whole->events[at + i]);
        assert_int_equal(part->time_ns[i], whole->time_ns[at + i]);
        if (has_same_work)
            assert_int_equal(part->work_ns[i] - part->work_ns[0],
                             whole->work_ns[at + i] - whole->work_ns[at]);
    }
}

TEST(the_end_of_a_thread_is_read_as_in_the_whole) {
    size_t frames_played = 0, frames_before = 0;
    for (uint64_t seed = 0; seed < 10 * MIXES; seed++) {
        struct dump dump;
        make_dump(&dump, seed, seed % MIXES, 0);
        struct reading whole = read_stretch(&dump, stretch_of_thread(&dump, 0));
        for (uint64_t count = 1; count < 7000; count += 331) {
            struct stretch stretch = stretch_of_last(&dump, 0, count);
            if (stretch.starts_thread)
                continue;
            struct reading part = read_stretch(&dump, stretch);
            assert_true(part.events.count >= count * 9 / 10); // some codes give no event
            size_t at = whole.events.count - part.events.count;
            check_lead_in(&dump, &part.lead_in, &whole.events, at);
            check_events(&part.events, &whole.events, at, false);
            reading_free(&part);
            lead_frames lead = {0};
            stretch_find_lead(&dump, 0, stretch.first_frame, &lead);
            frames_played += lead.count;
            frames_before += stretch.first_frame;
            free(lead.items);
        }
        reading_free(&whole);
        dump_close(&dump);
    }
    assert_in_range(frames_played, 1000, frames_before / 2);
}

TEST(the_halves_of_a_thread_add_up_to_the_nanosecond) {
    for (uint64_t seed = 0; seed < 20 * MIXES; seed++) {
        struct dump dump;
        make_dump(&dump, seed, seed % MIXES, 0);
        struct stretch rest = stretch_of_thread(&dump, 0), front;
        struct reading whole = read_stretch(&dump, rest);
        assert_true(stretch_split(&dump, &rest, 1, &front));
        struct reading first = read_stretch(&dump, front), second = read_stretch(&dump, rest);
        size_t at = first.events.count;
        assert_int_equal(at + second.events.count, whole.events.count);
        check_events(&first.events, &whole.events, 0, true);
        check_lead_in(&dump, &second.lead_in, &whole.events, at);
        check_events(&second.events, &whole.events, at, true);
        assert_int_equal(first.lead_out.count, second.lead_in.count);
        assert_int_equal(first.lead_out.work_ns[0] - first.events.work_ns[at - 1] +
                             second.events.work_ns[0] - second.lead_in.work_ns[0],
                         whole.events.work_ns[at] - whole.events.work_ns[at - 1]);
        assert_int_equal(first.findings.lost_events + second.findings.lost_events,
                         whole.findings.lost_events);
        assert_int_equal(stretch_join(front, rest).event_count, dump.event_count);

        uint64_t from_ns = whole.events.time_ns[at] + 20000, to_ns = from_ns + 100000;
        struct reading window = read_stretch(&dump, stretch_between(&dump, 0, from_ns, to_ns));
        if (to_ns < dump.duration_ns) {
            check_events(&window.events, &whole.events, at, true);
            assert_true(window.events.time_ns[window.events.count - 1] > to_ns);
            assert_true(window.events.count < 2000);
        }
        reading_free(&whole);
        reading_free(&first);
        reading_free(&second);
        reading_free(&window);
        dump_close(&dump);
    }
}

TEST(the_final_stack_is_what_the_whole_leaves_open) {
    for (uint64_t seed = 0; seed < 5 * MIXES; seed++) {
        struct dump dump;
        make_dump(&dump, seed, seed % MIXES & ~(unsigned)WITH_SPANS, 0);
        struct reading whole = read_stretch(&dump, stretch_of_thread(&dump, 0));
        index_array expected =
            open_before(&whole.events, whole.events.count - whole.findings.unfinished_calls);
        struct decoder *decoder = decoder_new(&dump, true, &whole.findings);
        uint64_t end_ns;
        const struct open_calls *open = decoder_final_stack(decoder, 0, &end_ns);
        assert_int_equal(end_ns, dump.duration_ns);
        assert_int_equal(open->entries.count, expected.count);
        for (size_t i = 0; i < expected.count; i++) {
            uint32_t index = expected.items[expected.count - 1 - i];
            assert_int_equal(open->entries.items[i].event, whole.events.events[index]);
            assert_int_equal(open->entries.items[i].time_ns, whole.events.time_ns[index]);
        }
        decoder_free(decoder);
        free(expected.items);
        reading_free(&whole);
        dump_close(&dump);
    }
}

TEST(what_is_dropped_leaves_open_calls_with_no_count) {
    for (uint64_t seed = 0; seed < 10 * MIXES; seed++) {
        const unsigned mix = seed % MIXES & ~(unsigned)WITH_LOSSES;
        const uint64_t dropped_ns = 1 + seed * 20011;
        struct dump all, kept;
        make_dump(&all, seed, mix, 0);
        make_dump(&kept, seed, mix, dropped_ns);
        struct reading whole = read_stretch(&all, stretch_of_thread(&all, 0));
        struct reading rest = read_stretch(&kept, stretch_of_thread(&kept, 0));
        assert_int_equal(kept.origin_ns, all.origin_ns + dropped_ns);
        assert_int_equal(rest.findings.lost_events, 0);
        size_t at = 0;
        while (whole.events.time_ns[at] < dropped_ns)
            at++;
        index_array open = open_before(&whole.events, at);
        assert_int_equal(rest.events.count, open.count + whole.events.count - at);
        for (size_t i = 0; i < rest.events.count; i++) {
            size_t index = i < open.count ? open.items[open.count - 1 - i] : at + i - open.count;
            uint32_t event = whole.events.events[index];
            if (i < open.count && event_enters(event))
                event = event_of(EVENT_RESUME, event_function(event));
            assert_int_equal(rest.events.events[i], event);
            assert_int_equal(rest.events.time_ns[i] + dropped_ns,
                             MAXIMUM(whole.events.time_ns[index], dropped_ns));
        }
        free(open.items);
        reading_free(&whole);
        reading_free(&rest);
        dump_close(&all);
        dump_close(&kept);
    }
}

TEST(lows_are_those_of_following_every_event) {
    uint16_t codes[2000];
    const bool is_span[] = {false, true, false};
    for (uint64_t seed = 0, random = 0; seed < 3000; seed++) {
        struct frame_codes frame = {
            codes, seed % COUNT_OF(codes), is_span,        FIRST_ENTRY_CODE + 1,
            1,     .depth = 2000,          .span_count = 1};
        uint32_t depth = frame.depth, lowest = depth, entries_percent = 40 + (uint32_t)seed % 21;
        for (size_t i = 0; i < frame.count; i++) {
            bool enters = random_below(&random, 100) < entries_percent;
            codes[i] = (uint16_t)(enters ? FIRST_ENTRY_CODE + 2 * (i % 2) : CODE_EXIT);
            if (!random_below(&random, 500))
                codes[i] = enters ? FIRST_ENTRY_CODE + 1 : CODE_MARK;
            else
                depth = enters ? depth + 1 : depth - 1;
            lowest = MINIMUM(lowest, depth);
        }
        assert_int_equal(lows_measure(&frame).depth, lowest);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_end_of_a_thread_is_read_as_in_the_whole),
        cmocka_unit_test(the_halves_of_a_thread_add_up_to_the_nanosecond),
        cmocka_unit_test(the_final_stack_is_what_the_whole_leaves_open),
        cmocka_unit_test(what_is_dropped_leaves_open_calls_with_no_count),
        cmocka_unit_test(lows_are_those_of_following_every_event),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
