#include "libraw/reader/dump.h"

#include <unistd.h>

#include "libraw/os/clock.h"
#include "libraw/reader/survey.h"
#include "libraw/store/salvage.h"

bool keep_frame(void *bytes, struct piece frame) {
    bytes_append(bytes, frame.bytes, frame.size);
    return true;
}

static bool add_dump(struct survey *survey, const char *path, struct messages *messages) {
    struct dump *dump = survey->records.dump;
    bool is_stdin = strcmp(path, "-") == 0;
    const char *name = intern_text(&dump->texts, is_stdin ? "standard input" : path);

    // The spools come first: whatever leaves them meanwhile is then in the file.
    survey->records.opening_from_ns = kernel_clock_ns(CLOCK_MONOTONIC);
    byte_array spooled = {0};
    struct encoder encoder = {0};
    if (!is_stdin)
        salvage_peek(path, &encoder, keep_frame, &spooled);
    encoder_release(&encoder);

    uint32_t file = (uint32_t)dump->sources.count;
    ARRAY_PUSH(dump->sources, (struct source){.name = name, .fd = -1});
    ARRAY_PUSH(dump->sources, (struct source){name, -1, spooled.items, spooled.count, true});
    if (!source_open(&dump->sources.items[file], is_stdin ? NULL : path, messages))
        return false;
    dump->size += dump->sources.items[file].size;
    if (!dump->sources.items[file].size && !spooled.count)
        return fail(messages, "%s is empty, not a dump; record one with: fprof record -- COMMAND",
                    name);
    AUTO_FREE char *folder = format_text("%s" LIVE_SUFFIX, path);
    survey->records.opening_to_ns = spooled.count ? kernel_clock_ns(CLOCK_MONOTONIC) : 0;
    survey_begin_dump(survey);
    bool is_read = survey_source(survey, file, spooled.count > 0, messages) &&
                   survey_source(survey, file + 1, false, messages);
    survey_end_dump(survey, !is_stdin && access(folder, F_OK) == 0);
    return is_read;
}

bool dump_open(struct dump *dump, const char *const *paths, size_t path_count,
               struct messages *messages) {
    static const char *const pseudo_names[PSEUDO_FUNCTIONS] = {
        [FUNCTION_ROOT] = "root",
        [FUNCTION_LOST] = "[lost]",
        [FUNCTION_UNKNOWN] = "[unknown callers]",
        [FUNCTION_HIDDEN] = "[hidden]",
        [FUNCTION_BLOCKED] = "[blocked]",
        [FUNCTION_RUNNABLE] = "[runnable]",
        [FUNCTION_KERNEL] = "[kernel]",
        [FUNCTION_UNTRACED] = "[untraced]",
    };
    *dump = (struct dump){0};
    for (size_t i = 0; i < PSEUDO_FUNCTIONS; i++)
        ARRAY_PUSH(dump->functions,
                   (struct function){FUNCTION_PSEUDO, NO_INDEX, .name = pseudo_names[i]});
    struct survey survey = {.records.dump = dump};
    bool opened = true;
    for (size_t i = 0; opened && i < path_count; i++)
        opened = add_dump(&survey, paths[i], messages);
    opened = opened && survey_cpu_records(&survey, messages);
    survey_finish(&survey);
    return opened;
}

void dump_close(struct dump *dump) {
    ARRAY_EACH(source, dump->sources)
        source_close(source);
    free(dump->sources.items);
    free(dump->runs.items);
    free(dump->processes.items);
    free(dump->threads.items);
    free(dump->frames.items);
    free(dump->modules.items);
    free(dump->functions.items);
    free(dump->metadata.items);
    free(dump->notices.items);
    free(dump->cpu_records.items);
    free(dump->cpu.pieces.items);
    free(dump->cpu.entries.items);
    findings_free(&dump->at_open);
    intern_table_free(&dump->texts);
    intern_table_free(&dump->packed_modules);
    intern_table_free(&dump->packed_spans);
    index_map_free(&dump->functions_by_place);
    *dump = (struct dump){0};
}
