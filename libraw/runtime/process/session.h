// The process's time with one dump: its spool, its frames, and how it ends. For the slow path only.
#pragma once

#include "libraw/format/encoder.h"

// Nonzero while a dump is open, and different for each dump and each process.
uint32_t session_serial(void);

// Whether the process is exiting: there is no spool any more, so each event is written at once.
bool session_is_late(void);

// Opens the default dump, unless there has been a session already.
void session_open_default(void);

// Ends the current session and starts one on a new dump.
bool session_open(const char *pattern);

// Ends the session for good, with every thread's events.
void session_close(void);

// The same at exit, but the session stays open for calls that come later still.
void session_finish(int status);

// Ends the session after trouble, with one warning. `error` is an error of dump_file.h.
void session_fail(int error);

// Writes what the other threads have recorded, and what is known of the process.
void session_flush(void);

// Appends a frame, unless the session that it belongs to is over.
void session_append(uint32_t serial, struct piece frame);

struct spool_block *session_add_block(struct spool_block *old);

// These bring the spool up to date with the registry and `process`.
void session_mirror_catalog(void);
void session_mirror_process(void);

void session_after_fork(void);
