#include "libfmt/writers/terminal/summary.h"

#include "libfmt/profile/cpu_time.h"
#include "libfmt/query/omissions.h"
#include "libfmt/query/titles.h"
#include "libfmt/text/text.h"
#include "libfmt/text/units.h"

enum { NAMED_WAITERS = 3, LEAST_COMMAND = 8, MAX_COMMAND = 100 };

void note_put(const struct screen *screen, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = format_text_v(format, arguments);
    va_end(arguments);
    text_put_wrapped(screen->out, text, screen->width, 0);
}

// Time is wall time, so a thread that waits looks as busy as one that works.
static char *waiters_text(const struct summary *summary, size_t named) {
    char *text = NULL;
    size_t size, count = 0;
    FILE *out = checked(open_memstream(&text, &size));
    ARRAY_EACH(share, *summary->threads) {
        if (cpu_time_shows_waiting(&summary->trace->dump, share) && count++ < named) {
            AUTO_FREE char *title = thread_title(summary->trace, share->thread);
            fprintf(out, "%s%s", count > 1 ? ", " : "; mostly waiting: ", title);
        }
    }
    if (count > named)
        fprintf(out, " +%zu more", count - named);
    fclose(out);
    return text;
}

// The threads that have any of the selected calls.
static char *scope_text(const struct summary *summary) {
    const struct dump *dump = &summary->trace->dump;
    struct index_map processes = {0};
    size_t count = 0;
    uint32_t last = 0;
    ARRAY_EACH(share, *summary->threads) {
        if (share->has_calls || summary->threads->count == 1) {
            index_map_add(&processes, dump->threads.items[share->thread].process, 0, 0);
            last = share->thread;
            count++;
        }
    }
    size_t process_count = processes.count;
    index_map_free(&processes);
    if (count == 1 && dump->threads.count > 1) {
        AUTO_FREE char *title = thread_title(summary->trace, last);
        return format_text("thread %s", title);
    }
    struct short_text threads = format_count(count, "thread");
    return process_count > 1
               ? format_text("%s of %s", threads.text, format_count(process_count, "process").text)
               : copy_text(threads.text);
}

// The program's folder is the first thing to go.
static const char *without_folder(const char *command) {
    const char *slash = memrchr(command, '/', strcspn(command, " "));
    return slash ? slash + 1 : command;
}

// To stay on one line, it names fewer waiters, then leaves out the number of threads, and at last
// the filters' patterns.
static char *facts_text(const struct summary *summary, size_t room) {
    AUTO_FREE char *scope = scope_text(summary);
    const char *filters = summary->selection->description;
    for (int named = NAMED_WAITERS;; named--) {
        AUTO_FREE char *waiters = waiters_text(summary, (size_t)MAXIMUM(named, 1));
        bool has_scope = named > 0 || !*waiters;
        char *facts = format_text(": %s, %s%s%s%s%s%s", format_count(summary->calls, "call").text,
                                  format_duration(summary->total_ns).text, has_scope ? " in " : "",
                                  has_scope ? scope : "", filters ? ", with " : "",
                                  filters && named < 0 ? "filters" : filters ?: "", waiters);
        if (named < 0 || text_width(facts) <= room)
            return facts;
        free(facts);
    }
}

void summary_put(const struct summary *summary, const struct screen *screen) {
    AUTO_FREE char *command = trace_command(summary->trace);
    size_t least_room = MINIMUM(LEAST_COMMAND, text_width(without_folder(command)));
    AUTO_FREE char *facts = facts_text(summary, screen->width - least_room);
    size_t room = screen->width - MINIMUM(screen->width, text_width(facts));
    room = MINIMUM(MAX_COMMAND, MAXIMUM(room, least_room));
    const char *shown = text_width(command) > room ? without_folder(command) : command;
    size_t used = text_put_start(screen->out, shown, room);
    text_put_wrapped(screen->out, facts, screen->width - MINIMUM(screen->width, used), 0);
}

void summary_put_profile(const struct profile *profile, const struct screen *screen) {
    summary_put(&(struct summary){profile->trace, profile->selection, &profile->threads,
                                  profile->calls, profile->total_ns},
                screen);
}

void summary_put_omissions(const struct trace *trace, const struct screen *screen) {
    AUTO_FREE char *skipped = omissions_skipped_text(trace),
                   *dropped = omissions_dropped_text(trace);
    if (skipped)
        note_put(screen, "Note: %s.", skipped);
    if (dropped)
        note_put(screen, "Note: %s.", dropped);
}
