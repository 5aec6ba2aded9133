#include "cli/record/review.h"

#include <signal.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/io/console.h"
#include "cli/record/worker.h"
#include "libfmt/query/caveats.h"
#include "libfmt/symbols/store_names.h"
#include "libfmt/text/text.h"
#include "libfmt/text/units.h"
#include "libraw/config/quote.h"
#include "libraw/os/kernel.h"

static void allow_interruption(bool is_allowed) {
    sigset_t term;
    sigemptyset(&term);
    sigaddset(&term, SIGTERM);
    sigprocmask(is_allowed ? SIG_UNBLOCK : SIG_BLOCK, &term, NULL);
}

static bool append_whole(void *dump, struct piece frame) {
    allow_interruption(false);
    bool is_appended = run_dump_append(dump, frame);
    allow_interruption(true);
    return is_appended;
}

static struct path quoted(const char *path) {
    struct path word = {""};
    quote_command(word.text, sizeof word.text, path, strlen(path) + 1);
    return word;
}

static void append_names(const struct review *review, const struct dump *dump, bool is_cut,
                         struct messages *messages) {
    struct symbols *symbols = symbols_new(dump, &(struct symbol_options){0}, messages);
    if (!store_names(dump, symbols, append_whole, review->dump, &(struct naming_tally){0}) &&
        !is_cut)
        warn_user(messages,
                  "cannot add the names to %s: %s; keep the binaries, or run fprof symbolize",
                  review->dump->file.path.text, dump_error_text(review->dump->append_error));
    symbols_free(symbols);
}

// Reports must know that the dump is incomplete, even if no process could write that itself.
static void speak_for_warner(struct run_dump *out, const struct dump *dump) {
    ARRAY_EACH(process, dump->processes)
        if (process->ending == ENDING_CUT)
            return;
    append_whole(out, encode_process(&out->encoder, &out->warner, (struct catalog_view){0}));
}

static void tell_of_survivors(const struct dump *dump, const char *path) {
    const struct process *first = NULL;
    size_t count = 0;
    ARRAY_EACH(process, dump->processes)
        if (process->ending == ENDING_LIVE && !count++)
            first = process;
    if (first)
        console_say("process %u (%s)%s on recording; afterwards run `fprof symbolize %s` to store "
                    "the names, or record with --wait-all",
                    first->pid, first->name,
                    count > 1 ? format_short(" and %zu more go", count - 1).text : " goes",
                    quoted(path).text);
}

static void review_dump(const struct review *review, const struct dump *dump,
                        struct messages *messages) {
    const char *path = review->dump->file.path.text;
    bool has_warned = review->dump->warner.pid;
    if (has_warned)
        speak_for_warner(review->dump, dump);
    bool is_cut = has_warned || caveats_warn_of_ending(dump, ENDING_CUT, messages);
    if (!review->options->skips_names)
        append_names(review, dump, is_cut, messages);
    if ((is_cut || caveats_require_events(dump, messages)) && isatty(STDERR_FILENO))
        console_say("wrote %s (%s)", path, format_size(dump->size).text);
    tell_of_survivors(dump, path);
}

static void *open_and_review(void *context) {
    const struct review *review = context;
    const char *path = review->dump->file.path.text;
    struct messages messages = {0};
    struct dump dump;
    allow_interruption(true);
    if (dump_open(&dump, &path, 1, &messages))
        review_dump(review, &dump, &messages);
    dump_close(&dump);
    console_say_all(&messages);
    messages_free(&messages);
    allow_interruption(false);
    return NULL;
}

void review_run(void *review) {
    pthread_t thread;
    if (kernel_limit(RLIMIT_STACK) < WORKER_STACK_BYTES &&
        worker_start(&thread, open_and_review, review) == 0)
        pthread_join(thread, NULL);
    else
        open_and_review(review);
}

void review_explain(const struct review *review, int wait_status) {
    if (!wait_status || review->options->skips_names)
        return;
    bool was_interrupted = WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == SIGTERM;
    console_say("%s; the dump has every call, and `fprof symbolize %s` adds the names",
                was_interrupted ? "interrupted" : "could not look up the names",
                quoted(review->dump->file.path.text).text);
}
