// One or more dumps, opened as one: their runs, processes, threads and functions.
//
// Opening reads only the head of each record. After that the tables do not change, and events.h
// can read any thread's events, any number of times.
#pragma once

#include "libraw/base/messages.h"
#include "libraw/format/encoder.h"

enum function_kind { FUNCTION_CODE, FUNCTION_SPAN, FUNCTION_PSEUDO };

// Every dump's first functions.
enum pseudo_function {
    FUNCTION_ROOT,
    FUNCTION_LOST,    // the time of events that were lost
    FUNCTION_UNKNOWN, // callers that were lost
    FUNCTION_HIDDEN,  // the time of hidden calls that have no caller to take it
    PSEUDO_FUNCTIONS,
};

struct function {
    enum function_kind kind;
    uint32_t module; // or NO_INDEX
    uint64_t address;
    const char *name; // for code, the symbol that is stored in the dump, or NULL
    const char *category;
    const char *file; // as stored in the dump, or NULL
    uint32_t line;
    enum skip_reason skipped; // reports treat it as hidden for the whole run, unless SKIP_NONE
};

struct run {
    uint64_t realtime_ns, monotonic_ns, end_ns, starved_ns;
    uint32_t pid; // 0 unless `record` made it
    enum ending ending;
    uint32_t ending_code;
    const char *host, *command;
    const char *rank; // empty outside a parallel job
    uint32_t source;
    bool has_recorder;
    uint64_t dropped_before_ns; // on the run's monotonic clock; 0 if --keep-last let nothing go
};

struct process {
    uint32_t pid, parent_pid;
    enum ending ending;
    uint32_t ending_code;
    bool clock_stalled;
    const char *name, *command;
    uint32_t source;
    uint32_t run; // which has its host and rank; NO_INDEX if that record is lost
};

// Equal notices are listed once, but those of NOTICE_LOST_SAMPLES are summed for each pid.
struct notice {
    enum notice_kind kind; // one that this fprof does not know reads as NOTICE_OTHER
    uint32_t pid;
    uint64_t number;
    const char *subject, *reason; // perhaps empty
    uint32_t source;
};

// Where inflate_record finds a record that opening does not interpret.
struct record_place {
    uint32_t source;
    uint32_t run; // or NO_INDEX
    uint64_t offset;
    uint64_t clock_offset_ns; // add it to a monotonic time to get one since the dump's origin
};

// Frames of one thread that follow one another in the file and in time.
struct extent {
    uint32_t source, thread;
    uint64_t offset, end;
    uint64_t first_event, end_event;
};

struct thread {
    uint32_t process, tid;
    const char *name;
    uint64_t start_ns; // since the dump's origin, like the time of every event
    uint64_t alive_ns; // it was still recording then, and perhaps later
    uint64_t clock_offset_ns;
    uint64_t cpu_ns, wall_ns; // measured over the same stretch; both 0 if unknown
    uint64_t event_count;
    uint32_t first_extent, extent_count;
};

struct metadata {
    const char *key, *value;
};

struct clock_summary {
    bool counter, monotonic; // the sources in use
    uint32_t tick_ns;        // of the coarsest sampled clock, or 0
    uint32_t hook_cost;      // the largest; nanoseconds, shifted by COST_SHIFT
};

struct damage {
    uint32_t source;
    uint64_t offset, size;
};

// What was found wrong or mended. Reading events adds to it.
struct findings {
    ARRAY(struct damage) damage; // the first few
    uint64_t damaged_places, damaged_bytes;
    uint64_t missing_frames; // that were written, and are not there
    uint64_t lost_events, lost_ns;
    uint64_t forced_exits, stray_exits;
    uint64_t unfinished_calls, unfinished_spans;
    uint64_t misuses[MISUSES];
};

struct source {
    const char *name;
    int fd; // -1 for the frames of spools, which are in `memory`
    uint8_t *memory;
    uint64_t size;
};

struct dump {
    ARRAY(struct source) sources;
    ARRAY(struct run) runs;
    ARRAY(struct process) processes;
    ARRAY(struct thread) threads; // in order of their first event
    ARRAY(struct extent) extents;
    ARRAY(struct module_identity) modules;
    ARRAY(struct function) functions;
    ARRAY(struct metadata) metadata;
    ARRAY(struct notice) notices;
    ARRAY(struct record_place) cpu_records; // in the order of the files
    struct clock_summary clock;
    uint64_t origin_ns;   // since 1970
    uint64_t duration_ns; // from there to the latest alive_ns of any thread
    uint64_t size, event_count;
    uint32_t id_bound; // no less than the id of any process, thread or track
    bool has_marks, has_skipped;
    bool has_dropped;    // --keep-last let go of events
    uint64_t dropped_ns; // for how long the run had gone on before what was kept
    struct findings at_open;

    struct intern_table texts, packed_modules, packed_spans;
    struct index_map functions_by_place;
};

// "-" is standard input. Close the dump even after a failure.
bool dump_open(struct dump *dump, const char *const *paths, size_t path_count,
               struct messages *messages);

void dump_close(struct dump *dump);

// A frame_sink that appends to a byte_array.
bool keep_frame(void *bytes, struct piece frame);

void findings_add_damage(struct findings *findings, struct damage damage);
void findings_free(struct findings *findings);
