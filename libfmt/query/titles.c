#include "libfmt/query/titles.h"

#include "libfmt/text/text.h"
#include "libraw/reader/events.h"

// Every std::thread begins in the same functions of the library, so those say nothing.
static bool is_telling(const struct trace *trace, uint32_t function) {
    const char *name = symbols_names(trace->symbols, function)->brief;
    return function >= PSEUDO_FUNCTIONS && !trace_skips(trace, function) &&
           !starts_with(name, "std::") && !starts_with(name, "__gnu_cxx::");
}

// Returns NULL if the thread's first frame has none.
static const char *root_function(const struct trace *trace, uint32_t thread) {
    struct findings ignored = {0};
    struct batch batch = {0};
    struct decoder *decoder = decoder_new(&trace->dump, true, &ignored);
    decoder_start(decoder, thread);
    do
        decoder_next(decoder, &batch);
    while (!batch.count && !batch.is_last);
    const char *name = NULL;
    for (size_t i = 0; !name && i < batch.count; i++)
        if (event_enters(batch.events[i]) && is_telling(trace, event_function(batch.events[i])))
            name = symbols_names(trace->symbols, event_function(batch.events[i]))->brief;
    decoder_free(decoder);
    batch_free(&batch);
    findings_free(&ignored);
    return name;
}

static char *title(const char *name, uint32_t id, const char *first_note, const char *second_note) {
    const char *comma = first_note && second_note ? ", " : "";
    AUTO_FREE char *text =
        first_note || second_note
            ? format_text("%s (%u) [%s%s%s]", name, id, first_note ?: "", comma, second_note ?: "")
            : format_text("%s (%u)", name, id);
    return text_clean(text);
}

char *process_title(const struct trace *trace, uint32_t index) {
    const struct process *process = &trace->dump.processes.items[index];
    return title(process->name, process->pid, trace->namesakes.processes[index].note, NULL);
}

char *thread_title(const struct trace *trace, uint32_t index) {
    const struct thread *thread = &trace->dump.threads.items[index];
    return title(thread->name, thread->tid, trace->namesakes.processes[thread->process].note,
                 trace->namesakes.shares_name[index] ? root_function(trace, index) : NULL);
}
