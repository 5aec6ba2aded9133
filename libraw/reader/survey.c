#include "libraw/reader/survey.h"

#include "libraw/reader/cpu_index.h"
#include "libraw/reader/ordering.h"
#include "libraw/reader/skim.h"

// Searching past damage tries every place that looks like a frame. After an accident that costs
// about as much as reading the file, but crafted frames could make it cost any amount.
enum { WASTE_ALLOWED = 1 << 30, WASTE_PER_BYTE = 16 };

enum { PAGE_BYTES = 4096 }; // the write of a process that is killed stops between two pages

// A small file can inflate to any number of functions and names.
static bool check_limits(const struct survey *survey, const char *name, struct messages *messages) {
    const struct dump *dump = survey->records.dump;
    if (dump->functions.count > MAX_FUNCTIONS || survey->records.names.count > MAX_FUNCTIONS)
        return fail(messages, "%s has more than %d functions, which is the limit", name,
                    MAX_FUNCTIONS);
    size_t names_bytes = dump->texts.memory_bytes + dump->packed_modules.memory_bytes +
                         dump->packed_spans.memory_bytes;
    return names_bytes <= MAX_ALL_NAMES_BYTES ||
           fail(messages, "%s has more than %d MiB of names and paths, which is the limit", name,
                MAX_ALL_NAMES_BYTES >> 20);
}

// Judges the run whose records have been read, and starts on the next.
static void close_tally(struct survey *survey, bool has_live_folder) {
    struct dump *dump = survey->records.dump;
    struct frame_tally *tally = &survey->tally;
    const struct run *run = tally->run == NO_INDEX ? NULL : &dump->runs.items[tally->run];
    bool is_heard_of = true, has_ended = true; // of every process
    for (size_t i = tally->first_process; i < dump->processes.count; i++) {
        is_heard_of &= dump->processes.items[i].ending != ENDING_NONE;
        has_ended &= ending_is_final(dump->processes.items[i].ending);
    }
    if (run && run->dropped_before_ns)
        tally->missing = 0;
    dump->at_open.missing_frames += tally->missing;
    dump->at_open.lacks_run_ending |= run && run->has_recorder && run->ending == ENDING_NONE &&
                                      !run->dropped_before_ns && has_ended && !has_live_folder;
    // A torn frame was never counted, and its events stayed in the spool. If that has been read,
    // and all that was counted is here, nothing is lost.
    bool is_accounted_for = tally->is_stated && !tally->missing && is_heard_of;
    ARRAY_EACH(damage, tally->torn)
        if (!is_accounted_for &&
            !(has_live_folder && (damage->offset + damage->size) % PAGE_BYTES == 0))
            findings_add_damage(&dump->at_open, *damage);
    free(tally->torn.items);
    *tally =
        (struct frame_tally){.run = survey->records.run, .first_process = dump->processes.count};
}

static void count_frame(struct survey *survey, const struct source *source) {
    struct frame_tally *tally = &survey->tally;
    const struct records *records = &survey->records;
    if (tally->run != records->run && tally->run != NO_INDEX)
        close_tally(survey, false);
    tally->run = records->run;
    if (records->frames_stated > tally->seen)
        tally->missing = MAXIMUM(tally->missing, records->frames_stated - tally->seen);
    tally->is_stated |= records->frames_stated > 0;
    tally->seen += !source->is_beside;
}

static void note_damage(struct survey *survey, struct damage damage) {
    struct dump *dump = survey->records.dump;
    if (inflater_is_torn(&survey->inflater, &dump->sources.items[damage.source], damage.offset,
                         damage.size))
        ARRAY_PUSH(survey->tally.torn, damage);
    else
        findings_add_damage(&dump->at_open, damage);
}

// Frames come in long series of one release, so the last one tells whether the head will do.
static bool read_record(struct survey *survey, const struct source *source, uint64_t offset,
                        bool follows_damage, struct record *record) {
    return (survey->records.head.has_lows && !follows_damage &&
            inflate_head(&survey->inflater, source, offset, &survey->content, record)) ||
           inflate_record(&survey->inflater, source, offset, &survey->content, record);
}

bool survey_source(struct survey *survey, uint32_t index, bool is_live, struct messages *messages) {
    const struct source *source = &survey->records.dump->sources.items[index];
    uint64_t limit = MINIMUM(source->size, MAX_LEADING_DAMAGE);
    uint64_t last_start = 0, last_end = 0; // of the last record that was taken
    uint64_t wasted_bytes = 0;
    bool has_records = false;
    survey->inflater.source = NULL; // the sources may have moved
    for (uint64_t offset = 0; offset < limit;) {
        struct record record;
        bool intact = read_record(survey, source, offset, offset != last_end, &record);
        if (intact && record.version > FORMAT_VERSION)
            return fail(messages,
                        "%s has dump format version %u, but this fprof reads up to version %d; "
                        "use a newer fprof",
                        source->name, record.version, FORMAT_VERSION);
        intact = intact && records_add(&survey->records, index, offset, &record);
        if (!check_limits(survey, source->name, messages))
            return false;
        if (intact) {
            if (offset > last_end)
                note_damage(survey, (struct damage){index, last_end, offset - last_end});
            if (record.version)
                count_frame(survey, source);
            last_start = offset;
            last_end = offset += record.frame_size;
            has_records |= record.version != 0;
            limit = has_records ? source->size : limit;
        } else if ((wasted_bytes += survey->inflater.claimed_bytes) >
                   WASTE_ALLOWED + WASTE_PER_BYTE * offset) {
            break; // the rest counts as damaged
        } else {
            // Padding that was cut short claims the frames after it, so the search starts in it.
            uint64_t from = offset == last_end ? last_start : offset;
            last_start = offset;
            offset = inflater_find_frame(&survey->inflater, source, from + 1, limit);
        }
    }
    if (!has_records && source->size && !is_live)
        return fail(messages, "%s is not an fprof dump, or none of it is intact", source->name);
    if (last_end < source->size && !is_live)
        note_damage(survey, (struct damage){index, last_end, source->size - last_end});
    return true;
}

void survey_begin_dump(struct survey *survey) {
    survey->records.run = survey->tally.run = NO_INDEX;
}

void survey_end_dump(struct survey *survey, bool has_live_folder) {
    close_tally(survey, has_live_folder);
}

bool survey_cpu_records(struct survey *survey, struct messages *messages) {
    struct dump *dump = survey->records.dump;
    cpu_index_build(dump);
    return !dump->cpu_records.count ||
           check_limits(survey, dump->sources.items[dump->cpu_records.items[0].source].name,
                        messages);
}

void survey_finish(struct survey *survey) {
    struct dump *dump = survey->records.dump;
    dump_order(dump);
    records_finish(&survey->records);
    inflater_free(&survey->inflater);
    free(survey->content.items);
}
