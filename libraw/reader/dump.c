#include "libraw/reader/dump.h"

#include <sys/stat.h>
#include <unistd.h>

#include "libraw/os/clock.h"
#include "libraw/reader/survey.h"
#include "libraw/store/segments.h"
#include "libraw/store/spool_export.h"

bool keep_frame(void *bytes, struct piece frame) {
    bytes_append(bytes, frame.bytes, frame.size);
    return true;
}

// Adds a source for each segment, and last one for the spools. The spools are read first, since
// frames move from them to the segments and the dump: whatever leaves meanwhile is found there.
static void add_side_files(struct dump *dump, const char *path, const char *name,
                           struct segments *segments) {
    byte_array spooled = {0};
    struct encoder encoder = {0};
    spools_peek(path, &encoder, ENDING_LIVE, keep_frame, &spooled);
    segments_open(segments, path);
    if (segments->error) {
        AUTO_FREE char *reason = format_text("the dump is incomplete: a segment in %s" LIVE_SUFFIX
                                             " cannot be read (%s)",
                                             path, strerror(-segments->error));
        keep_frame(&spooled, encode_notice(&encoder, &(struct notice_facts){NOTICE_UNREAD,
                                                                            .reason = reason}));
    }
    encoder_release(&encoder);
    for (size_t i = 0; i < segments->count; i++) {
        struct stat status;
        uint64_t size = fstat(segments->fds[i], &status) == 0 ? (uint64_t)status.st_size : 0;
        ARRAY_PUSH(dump->sources, (struct source){name, segments->fds[i], NULL, size, true});
        dump->size += size;
    }
    if (spooled.count)
        ARRAY_PUSH(dump->sources, (struct source){name, -1, spooled.items, spooled.count, true});
    else
        free(spooled.items);
}

static bool add_dump(struct survey *survey, const char *path, struct messages *messages) {
    struct records *records = &survey->records;
    struct dump *dump = records->dump;
    bool is_stdin = strcmp(path, "-") == 0;
    const char *name = intern_text(&dump->texts, is_stdin ? "standard input" : path);
    const uint32_t file = (uint32_t)dump->sources.count;
    ARRAY_PUSH(dump->sources, (struct source){.name = name, .fd = -1});

    struct segments segments = {0};
    // Looked for now, since the run may end, and the folder go, before the file has been read.
    AUTO_FREE char *folder = format_text("%s" LIVE_SUFFIX, path);
    const bool has_folder = !is_stdin && access(folder, F_OK) == 0;
    records->opened_ms = (uint32_t)(kernel_clock_ns(CLOCK_MONOTONIC) / NS_PER_MS);
    if (!is_stdin)
        add_side_files(dump, path, name, &segments);
    if (!source_open(&dump->sources.items[file], is_stdin ? NULL : path, messages))
        return false;
    const bool is_live = dump->sources.count > file + 1;
    dump->size += dump->sources.items[file].size;
    if (!dump->sources.items[file].size && !is_live)
        return fail(messages, "%s is empty, not a dump; record one with: fprof record -- COMMAND",
                    name);

    bool is_read = true;
    survey_begin_dump(survey);
    for (uint32_t source = file; is_read && source < dump->sources.count; source++)
        is_read = survey_source(survey, source, is_live, messages);
    if (segments.dropped_before_ns)
        records_note_dropped(records, segments.dropped_before_ns);
    survey_end_dump(survey, has_folder);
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
