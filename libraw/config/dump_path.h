// The names of a dump and of the files beside it.
#pragma once

#include <stdbool.h>

#include "libraw/format/format.h"
#include "libraw/os/path.h"

#define DEFAULT_DUMP "fprof.out"
#define OLD_SUFFIX ".old"
#define LIVE_SUFFIX ".live" // the folder of spools
#define RANK_SUFFIX ".rank"

// This process's place under mpirun or srun.
struct rank {
    const char *number; // NULL outside a parallel job
    uint64_t job_size;  // 0 if unknown
};

struct rank rank_of_process(void);

// What all ranks of this job have in common: its size, then JOB_SEPARATOR and the launcher's name
// for it. Either is left out if it is unknown.
#define JOB_SEPARATOR "/"
void job_of_process(char *job, size_t capacity);

// Expands %p, %h, %q{VAR} and %%, and puts a relative name under `directory`. A `rank` that is not
// NULL is added, unless the pattern itself tells processes apart. Returns NULL, or what is wrong.
const char *dump_path_expand(struct path *path, const char *pattern, const char *directory,
                             uint32_t pid, const char *rank);

// Whether FPROF_OUT names the dump of a `record` on this host, which says "HOST:DUMP" in FPROF_RUN.
bool dump_is_of_record(void);
