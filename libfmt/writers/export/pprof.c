// pprof's profile.proto, in gzip: a sample for each path of calls, with its calls and self time.
#include <zlib.h>

#include "libfmt/query/sampled.h"
#include "libfmt/writers/export/paths.h"
#include "libfmt/writers/export/protobuf.h"
#include "libfmt/writers/writers.h"

// The numbers of the fields of each message.
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE = 2,
    PROFILE_MAPPING = 3,
    PROFILE_LOCATION = 4,
    PROFILE_FUNCTION = 5,
    PROFILE_STRING = 6,
    PROFILE_TIME_NS = 9,
    PROFILE_COMMENT = 13,
};
enum { TYPE_NAME = 1, TYPE_UNIT = 2 };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUE = 2 };
enum {
    MAPPING_ID = 1,
    MAPPING_FILE = 5,
    MAPPING_HAS_FUNCTIONS = 7,
    MAPPING_HAS_FILES = 8,
    MAPPING_HAS_LINES = 9
};
enum { LOCATION_ID = 1, LOCATION_MAPPING = 2, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER = 2 };
enum { FUNC_ID = 1, FUNC_NAME = 2, FUNC_SYMBOL = 3, FUNC_FILE = 4, FUNC_LINE = 5 };

enum { CHUNK_BYTES = 1 << 14, GZIP_WINDOW_BITS = 16 + MAX_WBITS, DEFAULT_MEMORY_LEVEL = 8 };

// A row's function and its one location have the same id. None may be 0, which is the root's row.
struct printer {
    FILE *out;
    const struct profile *profile;
    z_stream gzip;
    byte_array bytes; // not yet compressed
    struct intern_table strings, modules;
    uint32_t deeper_id;
    bool has_deeper;
    uint32_t path[MAX_PATH_DEPTH + 1]; // the id at each depth
};

static void compress_bytes(struct printer *printer, int flush) {
    z_stream *gzip = &printer->gzip;
    gzip->next_in = printer->bytes.items;
    gzip->avail_in = (uInt)printer->bytes.count;
    do {
        uint8_t chunk[CHUNK_BYTES];
        gzip->next_out = chunk;
        gzip->avail_out = sizeof chunk;
        deflate(gzip, flush); // cannot fail on a stream that was set up
        fwrite(chunk, 1, sizeof chunk - gzip->avail_out, printer->out);
    } while (!gzip->avail_out);
    printer->bytes.count = 0;
}

static void end_message(struct printer *printer, size_t start) {
    proto_close(&printer->bytes, start);
    if (printer->bytes.count >= CHUNK_BYTES)
        compress_bytes(printer, Z_NO_FLUSH);
}

static void put_text(struct printer *printer, uint32_t field, const char *text) {
    AUTO_FREE char *clean = text_clean(text); // pprof prints it to a terminal as it is
    proto_number(&printer->bytes, field, intern_text_index(&printer->strings, clean));
}

static void put_sample_type(struct printer *printer, const char *name, const char *unit) {
    size_t start = proto_open(&printer->bytes, PROFILE_SAMPLE_TYPE);
    put_text(printer, TYPE_NAME, name);
    put_text(printer, TYPE_UNIT, unit);
    end_message(printer, start);
}

static bool put_sample(void *context, const struct path_step *step) {
    struct printer *printer = context;
    printer->has_deeper |= step->row == DEEPER_ROW;
    printer->path[step->depth] = step->row == DEEPER_ROW ? printer->deeper_id : step->row;
    if (!step->calls && !step->self_ns)
        return true;
    byte_array *bytes = &printer->bytes;
    size_t sample = proto_open(bytes, PROFILE_SAMPLE), ids = proto_open(bytes, SAMPLE_LOCATIONS);
    for (size_t depth = step->depth; depth; depth--)
        proto_varint(bytes, printer->path[depth]);
    proto_close(bytes, ids);
    proto_number(bytes, SAMPLE_VALUE, is_wait(step->row) ? 0 : step->calls);
    proto_number(bytes, SAMPLE_VALUE, step->self_ns);
    end_message(printer, sample);
    return !ferror(printer->out);
}

// Returns its id. The flags keep pprof from looking for the module to name its addresses.
static uint32_t put_mapping(struct printer *printer, const char *module) {
    size_t known = printer->modules.entries.count;
    uint32_t id = intern_text_index(&printer->modules, module) + 1;
    if (id > known) {
        size_t start = proto_open(&printer->bytes, PROFILE_MAPPING);
        proto_number(&printer->bytes, MAPPING_ID, id);
        put_text(printer, MAPPING_FILE, module);
        for (uint32_t flag = MAPPING_HAS_FUNCTIONS; flag <= MAPPING_HAS_LINES; flag++)
            proto_number(&printer->bytes, flag, true);
        end_message(printer, start);
    }
    return id;
}

static void put_location(struct printer *printer, uint32_t id, const char *module, uint32_t line) {
    byte_array *bytes = &printer->bytes;
    uint32_t mapping = put_mapping(printer, module ?: "");
    size_t location = proto_open(bytes, PROFILE_LOCATION);
    proto_number(bytes, LOCATION_ID, id);
    proto_number(bytes, LOCATION_MAPPING, mapping);
    size_t start = proto_open(bytes, LOCATION_LINE);
    proto_number(bytes, LINE_FUNCTION, id);
    proto_number(bytes, LINE_NUMBER, line);
    proto_close(bytes, start);
    end_message(printer, location);
}

static void put_function(struct printer *printer, uint32_t id, const char *name, const char *symbol,
                         struct place place) {
    size_t start = proto_open(&printer->bytes, PROFILE_FUNCTION);
    proto_number(&printer->bytes, FUNC_ID, id);
    put_text(printer, FUNC_NAME, name);
    // pprof rewrites a name that equals its symbol, taking it for one still to be demangled.
    put_text(printer, FUNC_SYMBOL, strcmp(name, symbol) == 0 ? "" : symbol);
    put_text(printer, FUNC_FILE, place.file ?: "");
    proto_number(&printer->bytes, FUNC_LINE, place.line);
    end_message(printer, start);
}

static void put_rows(struct printer *printer) {
    struct symbols *symbols = printer->profile->trace->symbols;
    // pprof takes the first mapping for the program.
    ARRAY_EACH(figures, printer->profile->figures) {
        const char *module =
            symbols_module(symbols, printer->profile->rows->list.items[figures->row].function);
        if (module)
            put_mapping(printer, module);
    }
    ARRAY_EACH(figures, printer->profile->figures) {
        const struct row *row = &printer->profile->rows->list.items[figures->row];
        struct place place = symbols_place(symbols, row->function);
        put_function(printer, figures->row, row->label, symbols_names(symbols, row->function)->raw,
                     place);
        put_location(printer, figures->row, symbols_module(symbols, row->function), place.line);
    }
    if (printer->has_deeper) {
        put_function(printer, printer->deeper_id, DEEPER_NAME, "", (struct place){0});
        put_location(printer, printer->deeper_id, NULL, 0);
    }
}

static void write_pprof(const struct profile *profile, const struct output_options *options) {
    struct printer printer = {.out = options->screen.out,
                              .profile = profile,
                              .deeper_id = (uint32_t)profile->rows->list.count};
    if (deflateInit2(&printer.gzip, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW_BITS,
                     DEFAULT_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        on_out_of_memory();
    intern_text(&printer.strings, ""); // must be the first
    put_sample_type(&printer, "calls", "count");
    put_sample_type(&printer, "time", "nanoseconds"); // the last is pprof's default
    proto_number(&printer.bytes, PROFILE_TIME_NS, profile->trace->dump.origin_ns);
    AUTO_FREE char *command = trace_command(profile->trace);
    put_text(&printer, PROFILE_COMMENT, command);
    paths_walk(profile, put_sample, &printer, options->messages);
    put_rows(&printer);
    ARRAY_EACH(text, printer.strings.entries)
        proto_string(&printer.bytes, PROFILE_STRING, text->bytes);
    compress_bytes(&printer, Z_FINISH);
    deflateEnd(&printer.gzip);
    free(printer.bytes.items);
    intern_table_free(&printer.strings);
    intern_table_free(&printer.modules);
}

const struct writer pprof_writer = {.of_profile = write_pprof};
