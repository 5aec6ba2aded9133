// Spans. With a name seen before and no arguments they take the fast path, like calls.
#include "libraw/runtime/ids/registry.h"
#include "libraw/runtime/process/session.h"
#include "libraw/runtime/thread/fast_path.h"
#include "libraw/runtime/thread/mark_writer.h"
#include "libraw/runtime/thread/slow_path.h"

ALWAYS_INLINE void push_span(struct thread *thread, uint32_t id, uint32_t depth) {
    // The entry is written on both sides of the count: a handler that flushes must find it valid,
    // and one that has spans of its own must not have the last word.
    uint32_t index = thread->span_count;
    volatile struct open_span *span = &thread->spans[index < MAX_STORED_SPANS ? index : 0];
    struct open_span entry = {id, depth, thread->calls[depth].function};
    if (index < MAX_STORED_SPANS)
        *span = entry;
    thread->span_count = index + 1;
    if (index < MAX_STORED_SPANS)
        *span = entry;
}

ALWAYS_INLINE void pop_span(struct thread *thread) {
    uint32_t left = --thread->span_count;
    if (thread->kept_spans > left)
        thread->kept_spans = left;
}

static void begin_slowly(struct thread *thread, void *argument) {
    const struct mark_request *request = argument;
    thread_catch_up(thread);
    int id = registry_span(request->category ?: "", request->name ?: NULL_NAME);
    if (id < 0)
        session_fail(id);
    if (id < 0 || thread->state == THREAD_OFF)
        return;
    mark_reserve(thread);
    thread_emit(thread, slot_for((uint32_t)id));
    push_span(thread, (uint32_t)id, thread->depth);
    if (request->arg_count)
        mark_write(thread, &(struct mark_request){MARK_SPAN_ARGS, .name = "", .args = request->args,
                                                  .arg_count = request->arg_count});
    if (!request->name)
        mark_write_id(thread, MARK_MISUSE, MISUSE_NULL);
}

static bool try_begin(const char *category, const char *name, bool has_args) {
    if (!name || !thread_cache.thread)
        return false;
    uint32_t *guess = &thread_cache.thread->span_guesses[id_hash((uintptr_t)name) % SPAN_GUESSES];
    uint32_t id = registry_find_span(category ?: "", name, guess);
    uint64_t cursor = thread_cache.cursor, mode = current_mode();
    uint32_t depth = (uint32_t)(mode == MODE_PAUSED ? thread_cache.paused_cursor : cursor);
    bool begun = id && depth != NO_DEPTH &&
                 (mode == MODE_PAUSED || (is_recording_mode(mode) && !has_args &&
                                          try_commit(cursor, mode, slot_for(id), 0)));
    if (begun)
        push_span(thread_cache.thread, id, depth);
    return begun || mode == MODE_OFF;
}

EXPORT void fprof_begin_with(const char *category, const char *name, const struct fprof_arg *args,
                             size_t count) {
    if (!try_begin(category, name, count))
        slow_path(begin_slowly,
                  &(struct mark_request){
                      .category = category, .name = name, .args = args, .arg_count = count});
}

EXPORT void fprof_begin(const char *name) {
    fprof_begin_with(NULL, name, NULL, 0);
}

static void end_slowly(struct thread *thread, void *argument) {
    (void)argument;
    thread_catch_up(thread);
    if (thread->span_count) {
        thread_emit(thread, slot_for(CODE_SPAN_END));
        pop_span(thread);
    } else {
        mark_write_id(thread, MARK_MISUSE, MISUSE_END);
    }
}

EXPORT void fprof_end(void) {
    uint64_t cursor = thread_cache.cursor, mode = current_mode();
    if ((mode == MODE_PAUSED && thread_cache.thread->span_count) ||
        (is_recording_mode(mode) && thread_cache.thread->span_count &&
         try_commit(cursor, mode, slot_for(CODE_SPAN_END), 0)))
        pop_span(thread_cache.thread);
    else
        slow_path(end_slowly, NULL);
}
