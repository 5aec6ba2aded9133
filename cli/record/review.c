#include "cli/record/review.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/io/console.h"
#include "cli/record/job.h"
#include "cli/record/naming.h"
#include "cli/record/watch/processes.h"
#include "libfmt/query/caveats.h"
#include "libfmt/query/notices.h"
#include "libfmt/text/units.h"
#include "libraw/config/quote.h"

#define PAUSED_THROUGHOUT                                                                 \
    "recording was paused throughout; start it with fprof_start(), `fprof ctl start` or " \
    "--toggle-signal"

static bool append_whole(void *dump, struct piece frame) {
    job_allow_interruption(false);
    bool is_appended = run_dump_append(dump, frame);
    job_allow_interruption(true);
    return is_appended;
}

static struct path quoted(const char *path) {
    struct path word = {""};
    quote_command(word.text, sizeof word.text, path, strlen(path) + 1);
    return word;
}

static void append_names(const struct review *review, const struct dump *dump, bool is_cut,
                         struct messages *messages) {
    struct naming naming = {review->rules, review->held, append_whole, review->dump};
    if (!naming_append(&naming, dump, messages) && !is_cut)
        warn_user(messages,
                  "cannot add the names to %s: %s; keep the binaries, or run fprof symbolize",
                  review->dump->file.path.text, dump_error_text(review->dump->append_error));
}

// Reports must know that the dump is incomplete, even if no process could write that itself.
static void speak_for_warner(struct run_dump *out, const struct dump *dump) {
    ARRAY_EACH(process, dump->processes)
        if (process->ending == ENDING_CUT)
            return;
    append_whole(out,
                 encode_process_record(&out->encoder, &out->warner, (struct catalog_view){0}, 0));
}

// Reports give a notice as the cause of an empty dump. A program without hooks makes no process.
static bool require_calls(const struct review *review, const struct dump *dump,
                          struct messages *messages) {
    struct messages cause = {0};
    bool has_calls = caveats_require_events(dump, &cause);
    if (!has_calls && review->rules->options->settings.is_paused && dump->processes.count) {
        struct notice_facts notice = {.kind = NOTICE_OTHER, .reason = PAUSED_THROUGHOUT};
        append_whole(review->dump, encode_notice(&review->dump->encoder, &notice));
        fail(messages, "%s holds no calls: " PAUSED_THROUGHOUT, review->dump->file.path.text);
    } else if (!has_calls) {
        fail(messages, "%s", cause.error);
    }
    messages_free(&cause);
    return has_calls;
}

// The other notices have been said by the processes themselves, or matter only to reports.
static void warn_of_missing_calls(const struct dump *dump, struct messages *messages) {
    struct dump only_those = *dump;
    only_those.notices = (__typeof__(dump->notices)){0};
    ARRAY_EACH(notice, dump->notices)
        if (notice->kind == NOTICE_NOT_RECORDED || notice->kind == NOTICE_FOREIGN_HOOKS)
            ARRAY_PUSH(only_those.notices, *notice);
    notices_warn(&only_those, messages);
    free(only_those.notices.items);
}

static void review_dump(const struct review *review, const struct dump *dump,
                        struct messages *messages) {
    const char *path = review->dump->file.path.text;
    bool has_warned = review->dump->warner.pid;
    if (has_warned)
        speak_for_warner(review->dump, dump);
    bool is_cut = has_warned || caveats_warn_of_ending(dump, ENDING_CUT, messages);
    append_names(review, dump, is_cut, messages);
    bool has_calls = is_cut || require_calls(review, dump, messages);
    if (has_calls && !is_cut)
        warn_of_missing_calls(dump, messages);
    if (has_calls)
        name_rules_warn(review->rules, messages);
    if (has_calls && isatty(STDERR_FILENO))
        console_say("wrote %s (%s)", path, format_size(dump->size).text);
}

void review_run(void *context) {
    const struct review *review = context;
    const char *path = review->dump->file.path.text;
    struct messages messages = {0};
    struct dump dump;
    job_allow_interruption(true);
    if (dump_open(&dump, &path, 1, &messages))
        review_dump(review, &dump, &messages);
    dump_close(&dump);
    console_say_all(&messages);
    messages_free(&messages);
    job_allow_interruption(false);
}

void review_explain(const struct review *review, int wait_status) {
    if (!wait_status || review->rules->options->skips_names)
        return;
    bool was_interrupted = WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == SIGTERM;
    console_say("%s; the dump has every call, and `fprof symbolize %s` adds the names",
                was_interrupted ? "interrupted" : "could not look up the names",
                quoted(review->dump->file.path.text).text);
}

// A child that has only just been forked has no spool yet, but it shares its parent's lock.
static bool is_locked(const char *path) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    bool is_held = flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    close(fd);
    return is_held;
}

void review_tell_of_survivors(const char *dump_path) {
    struct processes living = {.dump_path = dump_path};
    processes_list_living(&living);
    size_t count = living.all.count;
    const struct watched_process *first = count ? living.all.items[0] : NULL;
    AUTO_FREE char *who =
        first ? format_text("process %u (%.*s)%s", first->pid, MAX_LABEL_BYTES,
                            first->spool.header->process.name,
                            count > 1 ? format_short(" and %zu more go", count - 1).text : " goes")
              : copy_text("a child of the program goes");
    if (first || is_locked(dump_path))
        console_say("%s on recording; afterwards run `fprof symbolize %s` to store the names, or "
                    "record with --wait-all",
                    who, quoted(dump_path).text);
    processes_free(&living);
}
