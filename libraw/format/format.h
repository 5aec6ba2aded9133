// The dump's constants and limits. docs/format.md describes the layout.
//
// Everything in this folder is also compiled into the runtime, so it may run in a signal handler
// of someone else's process: no allocator, no stdio, no errno, no floating point.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    FORMAT_VERSION = 2,        // the highest that a record may have
    FORMAT_MAGIC = 0x46525046, // "FPRF"
};

enum {
    MAX_RECORD_BYTES = 32 << 20,
    MAX_FRAME_EVENTS = (1 << 16) - 16, // so that their codes fit 16 bits
    MAX_STORED_STACK = 1 << 15, // of the calls that are open at its start, a frame lists so many
    MAX_STORED_SPANS = 256,
    MAX_DEPTH = (1 << 22) - 1,
    MAX_FUNCTIONS = 1 << 22,
    MAX_ALL_NAMES_BYTES = 512 << 20, // all distinct names, paths and texts, once they are in memory
    MAX_PATH_BYTES = 4095,
    MAX_HOST_BYTES = 72,
    MAX_RANK_BYTES = 24,
    MAX_JOB_BYTES = 64,
    MAX_BUILD_ID_BYTES = 64,
    MAX_SYMBOL_BYTES = 1 << 20,
    MAX_LABEL_BYTES = 255, // names, categories and keys that the program passes
    MAX_TEXT_BYTES = 1023,
    MAX_MARK_ARGS = 32,
};

// Opens the content of every zstd frame.
struct record_prefix {
    uint32_t magic;
    uint16_t version;
    uint16_t kind;
    uint32_t head_size;
};

// The values of all the enums below are stored in dumps: add to their ends only.

enum record_kind {
    RECORD_RUN = 1,
    RECORD_PROCESS = 2,
    RECORD_EVENTS = 3,
    RECORD_NAMES = 4,
    RECORD_SKIPPED = 5,
    RECORD_NOTICE = 6,
    RECORD_DROPPED = 7,
    RECORD_CPU = 8,
};

// A reader of version 1 would pass over the later kinds, and report wrong numbers without a word.
// Their version makes it refuse the dump instead.
static inline uint16_t record_version(enum record_kind kind) {
    return kind <= RECORD_NAMES ? 1 : 2;
}

enum skip_reason { SKIP_NONE, SKIP_OVERHEAD, SKIP_PATTERN, SKIP_REASONS };

// What a notice is about, and what its subject and its number then are.
enum notice_kind {
    NOTICE_OTHER,           // the reason says it all
    NOTICE_NOT_RECORDED,    // a child or program ran unrecorded: its path, and an errno or 0
    NOTICE_FOREIGN_HOOKS,   // a module's hooks are bound to something else: its path
    NOTICE_STOPPED,         // the process stopped recording: an errno or 0
    NOTICE_UNSEEN_SWITCHES, // stacks were switched unseen, so times are wrong: how often, or 0
    NOTICE_LOST_SAMPLES,    // the kernel dropped samples or context switches: how many
    NOTICE_UNREAD,          // a side file with events could not be read; the reason says it all
    NOTICE_KINDS,
};

// The first column of a frame. From FIRST_ENTRY_CODE on, a code enters a function or begins a span.
enum event_code {
    CODE_NONE,
    CODE_EXIT,
    CODE_FORCED_EXIT, // the exit hook never ran, and a later exit gave that away
    CODE_STRAY_EXIT,  // an exit hook ran for a function that was not on the stack
    CODE_SUSPEND,     // leaves the innermost call, which may go on later
    CODE_RESUME,      // the next entry goes on with an earlier call
    CODE_PAUSE,       // leaves every call and span
    CODE_SPAN_END,
    CODE_MARK,
    CODE_STALL_BEGIN,
    CODE_STALL_END,
    CODE_CONTINUE, // like CODE_RESUME, for the very call or span that the last pause left
    FIRST_ENTRY_CODE = 16,
};

static inline bool code_leaves(uint32_t code) {
    return code == CODE_EXIT || code == CODE_FORCED_EXIT || code == CODE_SUSPEND;
}

enum { DELTA_ESCAPE = 255 };

enum entry_tag { TAG_SPAN, TAG_NO_MODULE, FIRST_MODULE_TAG };

enum mark_code {
    MARK_CONTEXT, // its id pairs the suspends that follow with their resumes
    MARK_MISUSE,
    MARK_SPAN_ARGS,
    MARK_INSTANT,
    MARK_COUNTER,
    MARK_FLOW_START,
    MARK_FLOW_STEP,
    MARK_FLOW_END,
    MARK_ASYNC_BEGIN,
    MARK_ASYNC_INSTANT,
    MARK_ASYNC_END,
    MARK_CODES,
};

enum misuse { MISUSE_END, MISUSE_NULL, MISUSE_NOT_FINITE, MISUSE_RANGE, MISUSES };

enum arg_type { ARG_INTEGER, ARG_REAL, ARG_TEXT };

enum clock_source { CLOCK_SOURCE_MONOTONIC, CLOCK_SOURCE_COUNTER };

enum ending {
    ENDING_NONE,     // not yet
    ENDING_LIVE,     // still running when its spool was read
    ENDING_EXITED,   // the code is the exit status
    ENDING_SIGNALED, // the code is the signal
    ENDING_VANISHED, // killed, or replaced by exec
    ENDING_CLOSED,   // by fprof_close
    ENDING_CUT,      // recording stopped early; the code is an errno, or 0 for the size limit
    ENDING_SNAPSHOT, // still running when this copy of the dump was made
    ENDINGS,
};

static inline bool ending_is_final(enum ending ending) {
    return ending != ENDING_NONE && ending != ENDING_LIVE && ending != ENDING_SNAPSHOT;
}

enum {
    SCALE_SHIFT = 32, // nanoseconds per tick are fixed point
    COST_SHIFT = 8,   // and so is the cost of a hook
};

static inline uint64_t ticks_to_ns(uint64_t ticks, uint64_t scale) {
    return (uint64_t)(((unsigned __int128)ticks * scale) >> SCALE_SHIFT);
}
