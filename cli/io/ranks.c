#include "cli/io/ranks.h"

#include <dirent.h>
#include <sys/stat.h>

#include "libfmt/text/text.h"
#include "libfmt/text/units.h"
#include "libraw/config/dump_path.h"
#include "libraw/os/clock.h"
#include "libraw/reader/records.h"

// Ranks that a script starts one after another follow more closely than this.
enum { MIN_GAP_BETWEEN_JOBS_NS = 50000000 };

uint64_t modified_ns(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 ? timespec_ns(status.st_mtim) + 1 : 0;
}

void ranks_find(text_array *ranks, const char *path, struct intern_table *texts) {
    const char *name = path_name(path),
               *suffix = ends_with(name, strlen(name), OLD_SUFFIX) ? OLD_SUFFIX : "";
    AUTO_FREE char *folder = checked(strndup(path, (size_t)(name - path)));
    AUTO_FREE char *prefix =
        format_text("%.*s" RANK_SUFFIX, (int)(strlen(name) - strlen(suffix)), name);
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandir(*folder ? folder : ".", &entries, NULL, versionsort);
    for (int i = 0; i < count; i++) {
        const char *entry = entries[i]->d_name;
        size_t digits =
            starts_with(entry, prefix) ? strspn(entry + strlen(prefix), "0123456789") : 0;
        if (digits && strcmp(entry + strlen(prefix) + digits, suffix) == 0) {
            AUTO_FREE char *rank = format_text("%s%s", folder, entry);
            ARRAY_PUSH(*ranks, intern_text(texts, rank));
        }
        free(entries[i]);
    }
}

struct rank_dump {
    const char *path;          // of the rank's current dump
    const char *job, *command; // NULL if the dump does not open with its run
    uint64_t start_ns, end_ns; // since 1970
    bool is_replaced;          // this is the dump that the rank had before
};

typedef ARRAY(struct rank_dump) rank_dumps;

// Reads only the first record. The texts are in `runs`.
static struct rank_dump describe(const char *path, struct dump *runs) {
    struct rank_dump found = {.path = path, .end_ns = modified_ns(path)};
    struct messages ignored = {0};
    struct source source = {.name = path, .fd = -1};
    struct inflater inflater = {0};
    struct records records = {.dump = runs, .run = NO_INDEX};
    byte_array content = {0};
    struct record record;
    if (source_open(&source, path, &ignored) &&
        inflate_record(&inflater, &source, 0, &content, &record) && record.kind == RECORD_RUN &&
        record.version <= FORMAT_VERSION && records_add(&records, 0, 0, &record)) {
        const struct run *run = &runs->runs.items[records.run];
        found.job = run->job;
        found.command = run->command;
        found.start_ns = run->realtime_ns;
        found.end_ns = MAXIMUM(found.end_ns, found.start_ns);
    }
    records_finish(&records);
    free(content.items);
    inflater_free(&inflater);
    source_close(&source);
    messages_free(&ignored);
    return found;
}

static int by_start(const void *first, const void *second) {
    return COMPARE(((const struct rank_dump *)first)->start_ns,
                   ((const struct rank_dump *)second)->start_ns);
}

// With no name for the job, only times can tell. No job has a rank twice, so the newest starts
// after the last dump that was replaced, and no later than the one that replaced it. Returns its
// first.
static size_t find_start_of_job(const rank_dumps *dumps, bool has_size, bool *is_doubtful) {
    size_t first = dumps->count;
    while (first && !dumps->items[first - 1].is_replaced)
        first--;
    if (!first)
        return 0;
    const struct rank_dump *replaced = &dumps->items[first - 1];
    size_t best = first;
    uint64_t end_ns = replaced->end_ns, best_gap_ns = 0;
    bool has_overlapped = true;
    for (size_t i = first; i < dumps->count; i++) {
        const struct rank_dump *dump = &dumps->items[i], *before = dump - 1;
        uint64_t gap_ns = dump->start_ns > end_ns ? dump->start_ns - end_ns : 0;
        bool ends_the_overlap = gap_ns && has_overlapped;
        // A job of known size normally has all its ranks, so a mere pause proves nothing.
        bool is_new_start = gap_ns && !has_size &&
                            (dump->command != before->command ||
                             (gap_ns > MIN_GAP_BETWEEN_JOBS_NS && gap_ns > 2 * best_gap_ns));
        if (ends_the_overlap || is_new_start) {
            best = i;
            best_gap_ns = gap_ns;
        }
        *is_doubtful = gap_ns && !has_size ? best != i : *is_doubtful;
        has_overlapped &= !gap_ns;
        end_ns = MAXIMUM(end_ns, dump->end_ns);
        if (dump->path == replaced->path)
            break;
    }
    return best;
}

// Returns the start of the newest job, among dumps whose `job` is the same.
static uint64_t start_of_job_ns(const rank_dumps *current, const char *job, struct dump *runs,
                                bool *is_doubtful) {
    rank_dumps dumps = {0};
    ARRAY_EACH(dump, *current) {
        AUTO_FREE char *old_path = format_text("%s" OLD_SUFFIX, dump->path);
        if (dump->job != job)
            continue;
        struct rank_dump old = describe(old_path, runs);
        old.path = dump->path;
        old.is_replaced = true;
        ARRAY_PUSH(dumps, *dump);
        if (old.job == job && old.start_ns < dump->start_ns)
            ARRAY_PUSH(dumps, old);
    }
    ARRAY_SORT(dumps, by_start);
    size_t first = find_start_of_job(&dumps, *job, is_doubtful);
    uint64_t start_ns = first < dumps.count ? dumps.items[first].start_ns : 0;
    free(dumps.items);
    return start_ns;
}

void ranks_keep_newest_job(text_array *ranks, struct messages *messages) {
    struct dump runs = {0};
    rank_dumps dumps = {0};
    struct rank_dump newest = {0};
    ARRAY_EACH(path, *ranks) {
        struct rank_dump dump = describe(*path, &runs);
        ARRAY_PUSH(dumps, dump);
        newest = dump.start_ns > newest.start_ns ? dump : newest;
    }
    bool is_doubtful = false;
    uint64_t start_ns = newest.job && !strstr(newest.job, JOB_SEPARATOR)
                            ? start_of_job_ns(&dumps, newest.job, &runs, &is_doubtful)
                            : 0;
    const char *left_out = NULL;
    ranks->count = 0;
    ARRAY_EACH(dump, dumps) {
        if (!dump->job || (dump->job == newest.job && dump->start_ns >= start_ns))
            ranks->items[ranks->count++] = dump->path;
        else
            left_out = left_out ?: dump->path;
    }
    size_t others = dumps.count - ranks->count - 1;
    if (left_out)
        warn_user(messages,
                  "leaving out %s%s, as of an earlier job; name the dumps to read them all",
                  left_out, others ? format_short(" and %zu more", others).text : "");
    if (is_doubtful)
        warn_user(
            messages,
            "the ranks from %s on did not run at the same time, and may be of different jobs; "
            "name the dumps to choose",
            ranks->items[0]);
    free(dumps.items);
    dump_close(&runs);
}
