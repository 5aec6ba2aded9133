// Encodes each kind of record as a finished zstd frame.
//
// A frame stays valid until the encoder's next call. An empty one means that memory ran out, or
// that the input, which may be a damaged spool, made no sense.
#pragma once

#include "libraw/format/compressor.h"
#include "libraw/format/packer.h"
#include "libraw/format/spool.h"

// Starts zeroed. One thread at a time may use it.
struct encoder {
    struct compressor compressor;
    uint8_t *head, *columns, *codes_by_id;
    size_t head_capacity, columns_capacity, codes_capacity;
};

struct run_facts {
    uint64_t key;
    uint64_t realtime_ns, monotonic_ns; // one moment, on both clocks
    uint64_t end_ns;
    uint64_t starved_ns; // for how long the sampled clock was late
    uint64_t cpu_ns;     // of the program and the children that it waited for; 0 if unknown
    uint32_t pid;        // of the program that `record` started; 0 without `record`
    uint32_t ending, ending_code;
    uint64_t frames_before;    // see encode_process_record
    uint32_t counter_step;     // in how many ticks at a time the CPU's counter moves; 0 if unknown
    bool has_recorder;         // `record` will write the run again when it ends
    char rank[MAX_RANK_BYTES]; // empty outside a parallel job
    char job[MAX_JOB_BYTES];   // the same for all ranks of one job
    char host[MAX_HOST_BYTES];
    char command[MAX_PATH_BYTES + 1];
};

struct piece encode_run(struct encoder *encoder, const struct run_facts *run);

// `frames_before` is how many frames all writers together have appended to the dump so far. It may
// be too low, even 0, but never too high: a reader that finds fewer says that frames are missing.
struct piece encode_process_record(struct encoder *encoder, const struct process_facts *process,
                                   struct catalog_view catalog, uint64_t frames_before);

// Encodes the events in the block, which its thread may be adding to, under `facts`.
struct piece encode_events(struct encoder *encoder, const struct process_facts *process,
                           const struct frame_facts *facts, const struct spool_block *block,
                           struct catalog_view catalog);

struct module_identity {
    const char *path;
    const uint8_t *build_id;
    size_t build_id_size;
    uint64_t file_size, mtime_ns; // only where there is no build-id
};

void pack_module(struct packer *packer, const struct module_identity *module);

struct function_name {
    uint64_t address;
    const char *symbol;
    const char *file; // NULL if unknown
    uint32_t line;
};

// Encodes as many of the names as fit one record, and says how many that was.
struct piece encode_names(struct encoder *encoder, const struct module_identity *module,
                          const struct function_name *names, size_t *count);

// The addresses are as linked. `module` is NULL for functions that lie in none.
struct piece encode_skipped(struct encoder *encoder, const struct module_identity *module,
                            enum skip_reason reason, const uint64_t *addresses, size_t count);

// Something could not be recorded, or is not to be trusted. Reports print it as a warning.
struct notice_facts {
    enum notice_kind kind;
    uint32_t pid; // 0 if it is about no one process
    uint64_t number;
    const char *subject; // may be NULL
    const char *reason;  // a clause for the user, such as "it is set-user-ID"; may be NULL
};

struct piece encode_notice(struct encoder *encoder, const struct notice_facts *notice);

// Says that frames were let go on purpose. No event in them is later than `before_ns`, which is on
// CLOCK_MONOTONIC.
struct piece encode_dropped(struct encoder *encoder, uint64_t before_ns);

void encoder_release(struct encoder *encoder);
