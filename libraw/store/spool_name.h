// A spool's name says whose it is, so that its life can be judged even if it is empty or locked
// out.
//
// It is spool-PID-START-KEY-IMAGE-SPACE-BOOT, from a process_fingerprint. Version 1 had
// PID-START-KEY, and that release removes any file whose name starts with a digit unless it knows
// the content.
#pragma once

#include "libraw/os/files.h"
#include "libraw/os/process_life.h"

enum { SPOOL_NAME_BYTES = 128 };

void spool_name_make(char name[SPOOL_NAME_BYTES], uint64_t key);

// Takes a name or a path. Returns false if it is not that of a spool.
bool spool_name_parse(const char *path, struct process_fingerprint *owner);

// Of the process that made the spool. One that is gone has ended.
enum life spool_life(const struct file_place *place);
