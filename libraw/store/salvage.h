// Moves what dead processes left in their spools into the dump. The last one out of a run also
// closes it: mends torn frames, joins the segments to the dump, and removes DUMP.live.
#pragma once

#include "libraw/store/dump_file.h"
#include "libraw/store/spool_export.h"

// Exists once a process of the run has warned that recording stopped, so that no other does. It
// is a symbolic link to "PID CODE", which takes no disk space: that process may be unable to write
// its own ENDING_CUT, and then `record` does.
#define WARNED_FILE "/warned"

// A process calls this before it makes its spool and after it has removed it; on average that takes
// a few steps, however many others there are. `record` sweeps every spool, and passes `death` with
// its last call only, by which it leaves the run.
void salvage_sweep(struct dump_file *file, struct encoder *encoder, const struct death *death);

// Sweeps one spool, as spool_list names it, if its process has ended. `death` may be NULL. Returns
// whether the spool is gone.
bool salvage_spool(struct dump_file *file, struct encoder *encoder, const char *name,
                   const struct death *death);

// Whether `record` or a process of the run is known to go on.
bool dump_is_live(const char *dump_path);

// The rest is for claiming a dump that nobody has locked.

// Sweeps every spool. Returns true if one was this process's own, from before an exec; else it
// closes the run.
bool salvage_dead_run(struct dump_file *file, struct encoder *encoder);

// Removes the side files, live or dead, of a dump that is gone.
void salvage_discard(struct live_folder *folder);
