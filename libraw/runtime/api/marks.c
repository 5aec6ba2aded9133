// Instants, counters, flows and async spans.
#include "libraw/runtime/thread/fast_path.h"
#include "libraw/runtime/thread/mark_writer.h"
#include "libraw/runtime/thread/slow_path.h"

static void write_mark(struct thread *thread, void *argument) {
    struct mark_request *request = argument;
    thread_catch_up(thread);
    if (request->code == MARK_INSTANT && request->id > FPROF_GLOBAL) {
        request->id = FPROF_THREAD;
        mark_write_id(thread, MARK_MISUSE, MISUSE_RANGE);
    }
    mark_write(thread, request);
}

static void mark(struct mark_request request) {
    uint64_t mode = current_mode();
    if (mode != MODE_PAUSED && mode != MODE_OFF)
        slow_path(write_mark, &request);
}

EXPORT void fprof_instant_with(const char *category, const char *name, enum fprof_scope scope,
                               const struct fprof_arg *args, size_t count) {
    mark((struct mark_request){MARK_INSTANT, category, name, scope, args, count});
}

EXPORT void fprof_instant(const char *name, enum fprof_scope scope) {
    fprof_instant_with(NULL, name, scope, NULL, 0);
}

EXPORT void fprof_counter_with(const char *category, const char *name,
                               const struct fprof_arg *series, size_t count) {
    mark((struct mark_request){MARK_COUNTER, category, name, 0, series, count});
}

EXPORT void fprof_counter(const char *name, const char *series, double value) {
    struct fprof_arg arg = fprof_real(series, value);
    fprof_counter_with(NULL, name, &arg, 1);
}

#define DEFINE_MARK_WITH_ID(function, mark_code)                                       \
    EXPORT void function##_with(const char *category, const char *name, uint64_t id) { \
        mark((struct mark_request){mark_code, category, name, id, NULL, 0});           \
    }                                                                                  \
    EXPORT void function(const char *name, uint64_t id) {                              \
        function##_with(NULL, name, id);                                               \
    }

DEFINE_MARK_WITH_ID(fprof_flow_start, MARK_FLOW_START)
DEFINE_MARK_WITH_ID(fprof_flow_step, MARK_FLOW_STEP)
DEFINE_MARK_WITH_ID(fprof_flow_end, MARK_FLOW_END)
DEFINE_MARK_WITH_ID(fprof_async_begin, MARK_ASYNC_BEGIN)
DEFINE_MARK_WITH_ID(fprof_async_instant, MARK_ASYNC_INSTANT)
DEFINE_MARK_WITH_ID(fprof_async_end, MARK_ASYNC_END)
