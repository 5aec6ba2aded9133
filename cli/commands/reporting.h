// The steps that every report shares: open the dumps, write, and say what is amiss.
#pragma once

#include "cli/command.h"

// The dumps of a command, what its options select of them, and what reading them turns up.
// Must not move while it is open.
struct reporting {
    struct trace trace;
    struct selection selection;
    struct read_log log;
};

// Opens the dumps that the operands stand for. Close them even after a failure.
bool reporting_open(struct request *request, struct reporting *reporting,
                    const char *const *operands, size_t count);
void reporting_close(struct reporting *reporting);

// Adds a warning for whatever keeps the outputs so far from being the whole truth.
void reporting_warn(const struct reporting *reporting);

// Writes one output to `path`, which is NULL for standard output.
bool reporting_write(struct request *request, struct reporting *reporting,
                     const struct selection *selection, const struct writer *writer,
                     const char *path);

// Makes outputs from open dumps.
typedef bool report_job(struct request *request, struct reporting *reporting);

// Runs the job on the request's dumps, and returns the exit status.
int reporting_run(struct request *request, report_job *job);

// Prints the report, or with --per-thread one for each thread.
bool reporting_print(struct request *request, struct reporting *reporting,
                     const struct writer *writer);
