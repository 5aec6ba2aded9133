// A libFuzzer target for the reader and all that is built on it. test_fuzz.py builds and seeds it.
//
// Random bytes would never pass a checksum, so the input is a dump with its zstd layers taken off,
// and the target puts them back:
//
//     input   output (1 byte), options (1 byte), record...
//     record  kind (1 byte), head, events, rest; kind 0 puts the head in the dump as it is
//     head    size (2 bytes), bytes; likewise `rest`, which is the escapes and the marks
//     events  size (2 bytes), then a code (1 byte) and a delta (1 byte) for each
#undef NDEBUG
#include <assert.h>
#include <locale.h>
#include <sys/mman.h>
#include <unistd.h>

#include "libfmt/query/caveats.h"
#include "libfmt/writers/terminal/diff.h"
#include "libraw/reader/unpacker.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
const char *__wrap_module_file_open(struct module_file *file, const struct module_identity *module,
                                    const struct search_paths *paths);

// The paths are the fuzzer's, and must not be opened.
const char *__wrap_module_file_open(struct module_file *file, const struct module_identity *module,
                                    const struct search_paths *paths) {
    (void)module, (void)paths;
    *file = (struct module_file){0};
    return "is missing";
}

static uint8_t take_byte(struct unpacker *input) {
    return unpacker_left(input) ? *input->at++ : 0;
}

static struct piece take_piece(struct unpacker *input) {
    size_t size = take_byte(input);
    size += (size_t)take_byte(input) << 8;
    size = MINIMUM(size, unpacker_left(input));
    return (struct piece){unpack_bytes(input, size).at, size};
}

static struct piece take_frame(struct unpacker *input) {
    static struct compressor compressor;
    static uint16_t codes[MAX_FRAME_EVENTS];
    static uint8_t deltas[MAX_FRAME_EVENTS], buffer[1 << 18];
    enum record_kind kind = take_byte(input);
    struct piece head = take_piece(input), events = take_piece(input), rest = take_piece(input);
    struct packer body = packer_over(buffer, sizeof buffer);
    if (kind == RECORD_EVENTS) {
        size_t count = events.size / 2;
        for (size_t i = 0; i < count; i++) {
            codes[i] = ((const uint8_t *)events.bytes)[2 * i];
            deltas[i] = ((const uint8_t *)events.bytes)[2 * i + 1];
        }
        compress_column(&compressor, (struct piece){codes, count * sizeof *codes}, REPEATED_CODES,
                        &body);
        compress_column(&compressor, (struct piece){deltas, count}, FEW_VALUES, &body);
    }
    pack_bytes(&body, rest.bytes, rest.size);
    return kind ? compress_record(&compressor, kind, head,
                                  (struct piece){buffer, packer_size(&body)})
                : head;
}

// What events.h promises, whatever the dump.
struct promises {
    const struct dump *dump;
    size_t depth, spans;
    uint64_t time_ns;
};

static bool check_batch(void *context, const struct batch *batch) {
    struct promises *seen = context;
    if (batch->is_first)
        seen->time_ns = 0;
    for (size_t i = 0; i < batch->count; i++) {
        uint32_t event = batch->events[i];
        assert(event_function(event) < seen->dump->functions.count);
        assert(batch->time_ns[i] >= seen->time_ns);
        assert(seen->depth || !event_leaves(event));
        assert(seen->spans || event_kind(event) != EVENT_SPAN_END);
        seen->time_ns = batch->time_ns[i];
        seen->depth = seen->depth + event_enters(event) - event_leaves(event);
        seen->spans += event_kind(event) == EVENT_SPAN_BEGIN;
        seen->spans -= event_kind(event) == EVENT_SPAN_END;
    }
    assert(!batch->is_last || (!seen->depth && !seen->spans));
    return true;
}

// Of every way to read a part of the thread.
static void check_stretches(const struct dump *dump, uint32_t thread) {
    struct stretch stretches[] = {stretch_of_last(dump, thread, 1),
                                  stretch_of_last(dump, thread, 9),
                                  stretch_between(dump, thread, 30000, 40000),
                                  stretch_of_thread(dump, thread), stretch_of_thread(dump, thread)};
    stretch_split(dump, &stretches[4], 1, &stretches[3]);
    struct findings findings = {0};
    read_stretches(dump, stretches, COUNT_OF(stretches), false, &findings, check_batch,
                   &(struct promises){.dump = dump});
    struct decoder *decoder = decoder_new(dump, true, &findings);
    decoder_final_stack(decoder, thread, &(uint64_t){0});
    decoder_free(decoder);
    findings_free(&findings);
}

static void check_events(const struct timeline *timeline, const struct output_options *options) {
    const struct dump *dump = &timeline->trace->dump;
    (void)options;
    timeline_read(timeline, check_batch, &(struct promises){.dump = dump});
    for (uint32_t thread = 0; thread < dump->threads.count; thread++)
        check_stretches(dump, thread);
}

static void diff_with_itself(const struct profile *profile, const struct output_options *options) {
    struct comparison comparison = {0};
    comparison_add(&comparison, BEFORE, profile);
    comparison_add(&comparison, AFTER, profile);
    write_diff(&comparison, 0, options);
    comparison_free(&comparison);
}

static const struct writer *choose_writer(size_t choice) {
    static const struct writer checker = {.of_timeline = check_events},
                               differ = {.of_profile = diff_with_itself};
    static const struct writer *const commands[] = {&checker,       &top_writer,  &tree_writer,
                                                    &replay_writer, &info_writer, &differ};
    const size_t count = COUNT_OF(commands); // NOLINT(bugprone-sizeof-expression): it is an array
    choice %= count + known_formats;
    return choice < count ? commands[choice] : formats[choice - count].writer;
}

enum { FOCUS = 1, EXCLUDE = 2, HIDE = 4, WINDOW = 8, RAW = 16, NARROW = 32, VARIANT_SHIFT = 6 };

static struct report_options choose_filters(unsigned bits) {
    static const char *patterns[] = {"*e*", "*k*", "*a*"};
    return (struct report_options){
        .raw_times = bits & RAW,
        .filter = {.focus = {patterns, (bits & FOCUS) != 0},
                   .exclude = {patterns + 1, (bits & EXCLUDE) != 0},
                   .drop = {patterns + 2, (bits & (EXCLUDE | HIDE | NARROW)) == NARROW},
                   .hide = {patterns + 2, (bits & HIDE) != 0},
                   .has_window = bits & WINDOW,
                   .period = {{MOMENT_AFTER_START, 20000}, {MOMENT_AFTER_START, 400000}}}};
}

static struct output_options choose_output(unsigned bits, FILE *out) {
    unsigned variant = bits >> VARIANT_SHIFT;
    struct output_options options = {
        .screen = {.out = out, .width = bits & NARROW ? 40 : UNLIMITED_WIDTH},
        .names = variant % NAME_STYLES,
        .outline = {.callers = variant % 2, .min_percent = variant < 2 ? -1 : 0},
        .ranking.grouping =
            (const enum grouping[]){BY_FUNCTIONS, BY_FUNCTIONS, BY_FILES, BY_THREADS}[variant],
        .budget = variant == 1 ? 3000 : 0,
        .min_duration_ns = variant == 2 ? 500 : 0,
        .tail = variant == 3 ? 3 : 0};
    for (enum column column = 0; variant == 1 && column < COLUMNS; column++)
        options.ranking.columns[options.ranking.column_count++] = column;
    return options;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static FILE *out;
    if (!out) {
        setlocale(LC_CTYPE, "C.UTF-8");
        out = checked(fopen("/dev/null", "w"));
    }
    struct unpacker input = unpacker_over(data, size);
    const struct writer *writer = choose_writer(take_byte(&input));
    unsigned bits = take_byte(&input);
    int fd = memfd_create("dump", 0);
    while (unpacker_left(&input)) {
        struct piece frame = take_frame(&input);
        ssize_t written = write(fd, frame.bytes, frame.size);
        assert(written == (ssize_t)frame.size);
    }

    AUTO_FREE char *path = format_text("/proc/self/fd/%d", fd);
    struct report_options filters = choose_filters(bits);
    struct output_options output = choose_output(bits, out);
    struct messages messages = {0};
    struct trace trace;
    if (trace_open(&trace, (const char *[]){path}, 1, &filters.symbols, &messages) &&
        (writer == &info_writer || caveats_require_events(&trace.dump, &messages))) {
        struct selection selection;
        struct read_log log;
        selection_build(&selection, &trace, &filters, &messages);
        read_log_init(&log, &trace, &messages);
        if (writer_run(writer, &trace, &selection, &output, &log))
            caveats_collect(&trace, &selection, &log);
        read_log_free(&log);
        selection_free(&selection);
    }
    trace_close(&trace);
    messages_free(&messages);
    close(fd);
    return 0;
}
