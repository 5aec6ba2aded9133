/* fprof.h: mark phases, count things, and record only what matters.
 *
 * For C99 and C++11 or later, with or without -finstrument-functions. Link with
 * `pkg-config --libs fprof`, or define FPROF_DISABLE to compile all of it to nothing: arguments
 * are then not evaluated, and no library is needed.
 *
 * Every function may be called from any thread and from a signal handler. Text is copied at once:
 * a name, category or key up to FPROF_MAX_NAME bytes, a value up to FPROF_MAX_TEXT. The rest is
 * cut. A category may be NULL. Misuse (an end with no begin, a null name, a NaN) is harmless, and
 * `fprof info` counts it.
 */
#ifndef FPROF_H
#define FPROF_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FPROF_MAX_NAME 255
#define FPROF_MAX_TEXT 1023
#define FPROF_MAX_ARGS 32 /* for one mark; more are dropped */

/* How far a timeline draws an instant. */
enum fprof_scope { FPROF_THREAD, FPROF_PROCESS, FPROF_GLOBAL };

enum fprof_type { FPROF_INTEGER, FPROF_REAL, FPROF_TEXT };

/* A key and a value. Make one with fprof_integer, fprof_real or fprof_text. */
struct fprof_arg {
    const char *key;
    enum fprof_type type;
    union {
        int64_t integer;
        double real;
        const char *text;
    } value;
};

#define FPROF_INLINE_ static inline __attribute__((always_inline, no_instrument_function, unused))

FPROF_INLINE_ struct fprof_arg fprof_integer(const char *key, int64_t value) {
    struct fprof_arg arg = {key, FPROF_INTEGER, {0}};
    arg.value.integer = value;
    return arg;
}

FPROF_INLINE_ struct fprof_arg fprof_real(const char *key, double value) {
    struct fprof_arg arg = {key, FPROF_REAL, {0}};
    arg.value.real = value;
    return arg;
}

/* The text must live until the argument has been passed on. */
FPROF_INLINE_ struct fprof_arg fprof_text(const char *key, const char *value) {
    struct fprof_arg arg = {key, FPROF_TEXT, {0}};
    arg.value.text = value;
    return arg;
}

#ifdef __cplusplus
extern "C" {
#endif

/* Turn recording on and off, for all threads of the process. It starts on, unless FPROF_PAUSED=1
 * or `fprof record --paused`. Calls made after a start appear under their true callers, and time
 * spent off is in no profile. These do not nest. */
void fprof_start(void);
void fprof_stop(void);
bool fprof_is_active(void);

/* A span is a node of the call tree, like a function. fprof_end closes the calling thread's newest
 * open span, which need not have been begun in the same function.
 *
 *     struct fprof_arg args[] = {fprof_integer("id", 7), fprof_text("path", path)};
 *     fprof_begin_with("http", "request", args, 2);
 *
 * Each distinct name is kept for the life of the process: put what varies into arguments. */
void fprof_begin(const char *name);
void fprof_begin_with(const char *category, const char *name, const struct fprof_arg *args,
                      size_t count);
void fprof_end(void);

/* Something that happened at one moment. */
void fprof_instant(const char *name, enum fprof_scope scope);
void fprof_instant_with(const char *category, const char *name, enum fprof_scope scope,
                        const struct fprof_arg *args, size_t count);

/* A value over time. A counter has one or more series, each an integer or a real. */
void fprof_counter(const char *name, const char *series, double value);
void fprof_counter_with(const char *category, const char *name, const struct fprof_arg *series,
                        size_t count);

/* An arrow from the span or traced function that encloses the start, through each step, to the
 * one that encloses the end. Category, name and id tie them together, across processes too. */
void fprof_flow_start(const char *name, uint64_t id);
void fprof_flow_step(const char *name, uint64_t id);
void fprof_flow_end(const char *name, uint64_t id);
void fprof_flow_start_with(const char *category, const char *name, uint64_t id);
void fprof_flow_step_with(const char *category, const char *name, uint64_t id);
void fprof_flow_end_with(const char *category, const char *name, uint64_t id);

/* A span that belongs to no thread, and so is on timelines only. Category, name and id tie its
 * marks together within the process. */
void fprof_async_begin(const char *name, uint64_t id);
void fprof_async_instant(const char *name, uint64_t id);
void fprof_async_end(const char *name, uint64_t id);
void fprof_async_begin_with(const char *category, const char *name, uint64_t id);
void fprof_async_instant_with(const char *category, const char *name, uint64_t id);
void fprof_async_end_with(const char *category, const char *name, uint64_t id);

/* Without these, a process has its program's name and a thread that of pthread_setname_np. */
void fprof_set_process_name(const char *name);
void fprof_set_thread_name(const char *name);

/* Says something of the whole run. A key keeps its last value. */
void fprof_set_metadata(const char *key, const char *value);

/* Timelines show what this thread begins from now on under the given pid and tid, as a pool's
 * logical worker, say; fprof_set_thread_name then names that track. 0 means the real pid or tid.
 * Each change costs some microseconds and about 200 bytes. */
void fprof_set_track(int pid, int tid);

/* For fibers that switch by assembly of their own: call it just before each switch, with the stack
 * pointer that the other fiber goes on with. Without it, the switch is noticed only at the next
 * traced call or return, and the time until then goes to the fiber that was left. */
void fprof_switch_stack(const void *stack_pointer);

/* fprof_open ends the current dump, if any, starts one at `path` and turns recording on. As in
 * FPROF_OUT, %p, %h and %q{VAR} are expanded. It returns false, after a warning on stderr, if the
 * dump cannot be written. After fprof_close the dump is whole, and nothing is recorded until the
 * next fprof_open. */
bool fprof_open(const char *path);
void fprof_close(void);

/* Moves every thread's events into the dump itself, say before copying it. Events survive a crash
 * without this. */
void fprof_flush(void);

/* Saves the dump as it is now, with every process and thread, as a new dump at `path`: with
 * FPROF_KEEP_LAST or `fprof record --keep-last`, that is the last moments. It does not wait for the
 * copying. The file appears when it is whole, and exit() waits for that.
 * `path` is expanded as in fprof_open. Returns false, after a warning, if it cannot begin. */
bool fprof_snapshot(const char *path);

#ifdef __cplusplus
}
#endif

#ifndef FPROF_DISABLE

/* A span, or a dump, that ends with the enclosing block:
 *
 *     { FPROF_SCOPE("parse"); ... }
 *     { FPROF_SCOPE_WITH("io", "read", args, 2); ... }
 *     { FPROF_DUMP("sort.fprof"); ... }
 *
 * longjmp skips that end, as it does any cleanup: call fprof_end where the jump lands.
 */
#define FPROF_SCOPE(name) FPROF_GUARD_(fprof_end_guard_, fprof_begin(name))
#define FPROF_SCOPE_WITH(category, name, args, count) \
    FPROF_GUARD_(fprof_end_guard_, fprof_begin_with(category, name, args, count))
#define FPROF_DUMP(path) FPROF_GUARD_(fprof_close_guard_, (void)fprof_open(path))

#define FPROF_PASTE_(a, b) a##b
#define FPROF_NAME_(number) FPROF_PASTE_(fprof_guard_, number)
#define FPROF_GUARD_(undo, call) \
    const int FPROF_NAME_(__COUNTER__) __attribute__((cleanup(undo), unused)) = (call, 0)

FPROF_INLINE_ void fprof_end_guard_(const int *guard) {
    (void)guard;
    fprof_end();
}

FPROF_INLINE_ void fprof_close_guard_(const int *guard) {
    (void)guard;
    fprof_close();
}

#else

/* The calls stay inside sizeof, so that their arguments are type-checked and count as used. */
#define FPROF_SKIP_(call) ((void)sizeof((call), 0))

FPROF_INLINE_ bool fprof_false_(size_t unused) {
    (void)unused;
    return false;
}

#define fprof_is_active() fprof_false_(0)
#define fprof_open(...) fprof_false_(sizeof(fprof_open(__VA_ARGS__)))
#define fprof_snapshot(...) fprof_false_(sizeof(fprof_snapshot(__VA_ARGS__)))
#define fprof_start() ((void)0)
#define fprof_stop() ((void)0)
#define fprof_end() ((void)0)
#define fprof_close() ((void)0)
#define fprof_flush() ((void)0)
#define fprof_begin(...) FPROF_SKIP_(fprof_begin(__VA_ARGS__))
#define fprof_begin_with(...) FPROF_SKIP_(fprof_begin_with(__VA_ARGS__))
#define fprof_instant(...) FPROF_SKIP_(fprof_instant(__VA_ARGS__))
#define fprof_instant_with(...) FPROF_SKIP_(fprof_instant_with(__VA_ARGS__))
#define fprof_counter(...) FPROF_SKIP_(fprof_counter(__VA_ARGS__))
#define fprof_counter_with(...) FPROF_SKIP_(fprof_counter_with(__VA_ARGS__))
#define fprof_flow_start(...) FPROF_SKIP_(fprof_flow_start(__VA_ARGS__))
#define fprof_flow_start_with(...) FPROF_SKIP_(fprof_flow_start_with(__VA_ARGS__))
#define fprof_flow_step(...) FPROF_SKIP_(fprof_flow_step(__VA_ARGS__))
#define fprof_flow_step_with(...) FPROF_SKIP_(fprof_flow_step_with(__VA_ARGS__))
#define fprof_flow_end(...) FPROF_SKIP_(fprof_flow_end(__VA_ARGS__))
#define fprof_flow_end_with(...) FPROF_SKIP_(fprof_flow_end_with(__VA_ARGS__))
#define fprof_async_begin(...) FPROF_SKIP_(fprof_async_begin(__VA_ARGS__))
#define fprof_async_begin_with(...) FPROF_SKIP_(fprof_async_begin_with(__VA_ARGS__))
#define fprof_async_instant(...) FPROF_SKIP_(fprof_async_instant(__VA_ARGS__))
#define fprof_async_instant_with(...) FPROF_SKIP_(fprof_async_instant_with(__VA_ARGS__))
#define fprof_async_end(...) FPROF_SKIP_(fprof_async_end(__VA_ARGS__))
#define fprof_async_end_with(...) FPROF_SKIP_(fprof_async_end_with(__VA_ARGS__))
#define fprof_set_process_name(...) FPROF_SKIP_(fprof_set_process_name(__VA_ARGS__))
#define fprof_set_thread_name(...) FPROF_SKIP_(fprof_set_thread_name(__VA_ARGS__))
#define fprof_set_metadata(...) FPROF_SKIP_(fprof_set_metadata(__VA_ARGS__))
#define fprof_set_track(...) FPROF_SKIP_(fprof_set_track(__VA_ARGS__))
#define fprof_switch_stack(...) FPROF_SKIP_(fprof_switch_stack(__VA_ARGS__))
#define FPROF_SCOPE(name) fprof_begin(name)
#define FPROF_SCOPE_WITH(category, name, args, count) fprof_begin_with(category, name, args, count)
#define FPROF_DUMP(path) ((void)fprof_open(path))

#endif
#endif
