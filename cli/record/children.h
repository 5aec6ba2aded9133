// The processes that `record` has adopted. Under --wait-all, a process of the run whose parent has
// ended becomes its child, so the run is over when none is left.
#pragma once

#include <sys/types.h>

#include "libraw/base/memory.h"

typedef ARRAY(pid_t) pid_array;

// Makes orphans among our descendants ours.
void children_adopt_orphans(void);

// The calling thread's children, ended or not, less those in `except`. Free `items` when done.
pid_array children_list(const pid_array *except);

void pid_array_remove(pid_array *pids, pid_t pid);
