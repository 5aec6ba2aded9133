#include "libfmt/writers/terminal/summary.h"

#include "libfmt/text/text.h"
#include "libfmt/text/units.h"

enum { MIN_WAIT_NS = 5000000, NAMED_WAITERS = 3, LEAST_COMMAND = 8, MAX_COMMAND = 100 };

void note_put(const struct screen *screen, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *text = format_text_v(format, arguments);
    va_end(arguments);
    text_put_wrapped(screen->out, text, screen->width, 0);
}

// Time is wall time, so a thread that waits looks as busy as one that works.
static char *waiters_text(const struct trace *trace, const struct selection *selection,
                          size_t named) {
    char *text = NULL;
    size_t size, count = 0;
    FILE *out = checked(open_memstream(&text, &size));
    for (size_t i = 0; i < selection->thread_count; i++) {
        const struct thread *thread = selected_thread(trace, selection, i);
        if (thread->wall_ns >= MIN_WAIT_NS && thread->cpu_ns < thread->wall_ns / 2 &&
            count++ < named) {
            AUTO_FREE char *title = thread_title(thread);
            fprintf(out, "%s%s", count > 1 ? ", " : "; mostly waiting: ", title);
        }
    }
    if (count > named)
        fprintf(out, " +%zu more", count - named);
    fclose(out);
    return text;
}

static char *scope_text(const struct trace *trace, const struct selection *selection) {
    if (selection->thread_count == 1 && trace->dump.threads.count > 1) {
        AUTO_FREE char *title = thread_title(selected_thread(trace, selection, 0));
        return format_text("thread %s", title);
    }
    struct index_map processes = {0};
    for (size_t i = 0; i < selection->thread_count; i++)
        index_map_add(&processes, selected_thread(trace, selection, i)->process, 0, 0);
    size_t count = processes.count;
    index_map_free(&processes);
    struct short_text threads = format_count(selection->thread_count, "thread");
    return count > 1 ? format_text("%s of %s", threads.text, format_count(count, "process").text)
                     : copy_text(threads.text);
}

// The program's folder is the first thing to go.
static const char *without_folder(const char *command) {
    const char *slash = memrchr(command, '/', strcspn(command, " "));
    return slash ? slash + 1 : command;
}

// To stay on one line, it names fewer waiters, and at last leaves out the number of threads.
static char *facts_text(const struct trace *trace, const struct selection *selection,
                        uint64_t calls, uint64_t total_ns, size_t room) {
    AUTO_FREE char *scope = scope_text(trace, selection);
    for (size_t named = NAMED_WAITERS;; named--) {
        AUTO_FREE char *waiters = waiters_text(trace, selection, MAXIMUM(named, 1));
        bool has_scope = named || !*waiters;
        char *facts = format_text(": %s, %s%s%s%s", format_count(calls, "call").text,
                                  format_duration(total_ns).text, has_scope ? " in " : "",
                                  has_scope ? scope : "", waiters);
        if (!named || text_width(facts) <= room)
            return facts;
        free(facts);
    }
}

void summary_put(const struct trace *trace, const struct selection *selection,
                 const struct screen *screen, uint64_t calls, uint64_t total_ns) {
    AUTO_FREE char *command = trace_command(trace);
    size_t least_room = MINIMUM(LEAST_COMMAND, text_width(without_folder(command)));
    AUTO_FREE char *facts =
        facts_text(trace, selection, calls, total_ns, screen->width - least_room);
    size_t room = screen->width - MINIMUM(screen->width, text_width(facts));
    room = MINIMUM(MAX_COMMAND, MAXIMUM(room, least_room));
    const char *shown = text_width(command) > room ? without_folder(command) : command;
    size_t used = text_put_start(screen->out, shown, room);
    text_put_wrapped(screen->out, facts, screen->width - MINIMUM(screen->width, used), 0);
}
