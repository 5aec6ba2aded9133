// One or more dumps, opened as one: their runs, processes, threads and functions.
//
// Opening passes once over each file and interprets every record, but of a frame of events only
// the head. After that the tables do not change, and any number of decoders (events.h) can read
// the events, also at the same time.
#pragma once

#include "libraw/base/messages.h"
#include "libraw/format/encoder.h"
#include "libraw/reader/cpu_tables.h"
#include "libraw/reader/findings.h"
#include "libraw/reader/source.h"

enum function_kind { FUNCTION_CODE, FUNCTION_SPAN, FUNCTION_PSEUDO };

// Every dump's first functions.
enum pseudo_function {
    FUNCTION_ROOT,
    FUNCTION_LOST,    // the time of events that were lost
    FUNCTION_UNKNOWN, // callers that were lost
    FUNCTION_HIDDEN,  // the time of hidden calls that have no caller to take it
    FUNCTION_BLOCKED, // these four come from the kernel's samples and context switches
    FUNCTION_RUNNABLE,
    FUNCTION_KERNEL,
    FUNCTION_UNTRACED,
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
    bool is_sampled;          // it is known only from the kernel's samples
};

struct run {
    uint64_t realtime_ns, monotonic_ns, end_ns, starved_ns;
    uint64_t cpu_ns; // of the program and the children that it waited for; 0 if unknown
    uint32_t pid;    // 0 unless `record` made it
    enum ending ending;
    uint32_t ending_code;
    const char *host, *command;
    const char *rank, *job; // empty outside a parallel job
    uint32_t source;
    uint32_t counter_step; // in ticks; 0 if unknown
    bool has_recorder;
    uint64_t dropped_before_ns; // on the run's monotonic clock; 0 if --keep-last let nothing go
};

struct process {
    uint32_t pid, parent_pid;
    enum ending ending;
    uint32_t ending_code;
    uint32_t copied_ms; // if it was still running: when its spool was read, like a frame's start_ms
    bool clock_stalled;
    bool is_untraced; // known only from CPU records, which do not tell how it ended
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

// Where a frame of events lies, and what seeking must know of it.
struct frame_place {
    uint64_t offset, first_event;
    uint64_t end_ns; // no event in it is later, if it `has_lows`
    uint32_t source, size;
    uint32_t thread;   // only while the dump is being opened
    uint32_t start_ms; // monotonic, modulo 2^32
    uint16_t event_count, lowest_span_count;
    uint32_t lowest_depth : 24;
    bool has_lows : 1;    // the first release did not store them
    bool moves_spans : 1; // see struct frame_lows
    bool starts_in_span : 1;
    bool needs_previous : 1; // its head alone does not tell what is open at its start
    bool is_sampled : 1;     // it has the sampled clock
    bool is_fresh : 1;       // it repeats no event of an earlier frame
    bool is_seam : 1;        // work times from here on do not depend on earlier frames
};

// A frame's start is worked out from two clocks, and so is not exact. One that starts this little
// after the time up to which --keep-last let go may still follow frames that were let go.
enum { DROPPED_SLACK_NS = 1000000 };

struct thread {
    uint32_t process, tid;
    const char *name;
    uint64_t start_ns;        // since the dump's origin, like the time of every event
    uint64_t alive_ns;        // it was still recording then; in a first-release dump, perhaps later
    uint64_t clock_offset_ns; // add it to a monotonic time to get one since the origin
    uint64_t cpu_ns, wall_ns; // measured over the same stretch; both 0 if unknown
    uint64_t event_count;
    uint32_t first_frame, frame_count; // there are none for a thread that only CPU records know
    struct cpu_share cpu;
    bool has_dropped; // --keep-last may have let go of events before start_ns
};

struct metadata {
    const char *key, *value;
};

struct clock_summary {
    bool counter, monotonic; // the sources in use
    uint32_t tick_ns;        // of the coarsest sampled clock, or 0
    uint32_t step_ns;        // in which the precise clock moves, rounded up
    uint32_t hook_cost;      // the largest; nanoseconds, shifted by COST_SHIFT
};

struct dump {
    ARRAY(struct source) sources;
    ARRAY(struct run) runs;
    ARRAY(struct process) processes;
    ARRAY(struct thread) threads;     // in order of their first event
    ARRAY(struct frame_place) frames; // by thread, then by first event
    ARRAY(struct module_identity) modules;
    ARRAY(struct function) functions;
    ARRAY(struct metadata) metadata;
    ARRAY(struct notice) notices;
    ARRAY(struct record_place) cpu_records; // in the order of the files
    struct cpu_tables cpu;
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
