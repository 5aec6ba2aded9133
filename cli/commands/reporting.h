// The steps that every report shares: open the dumps, write, and say what is amiss.
#pragma once

#include "cli/command.h"

// Opens the dumps that the operands stand for. Close the report even after a failure.
bool reporting_open(struct request *request, struct report *report, const char *const *operands,
                    size_t count);

// Writes one output to `path`, which is NULL for standard output.
bool reporting_write(struct request *request, struct report *report, writer *write,
                     const char *path);

// Makes outputs from an open report.
typedef bool report_job(struct request *request, struct report *report);

// Runs the job on the request's dumps, and returns the exit status.
int reporting_run(struct request *request, report_job *job);

// Prints the report, or with --per-thread one for each thread.
bool reporting_print(struct request *request, struct report *report, writer *write);
