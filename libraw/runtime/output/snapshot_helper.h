// Copies the bulk of a snapshot in a helper process, so that the program does not wait for it.
//
// A process rather than a thread, since a snapshot is often the last thing before an abort or an
// exec. It shares the program's memory, so nothing is copied to start it. It sends no SIGCHLD, and
// wait() does not see it. For the slow path only.
#pragma once

#include "libraw/store/snapshot.h"

// Takes over a snapshot that has been begun. A small one is finished at once, and gives its error.
// The helper warns of its own.
int snapshot_finish_soon(struct snapshot *snapshot);

void warn_of_snapshot(const char *target, const char *cause);

// Waits until every snapshot of this process is finished.
void snapshot_helpers_wait(void);

bool has_snapshot_helpers(void);
