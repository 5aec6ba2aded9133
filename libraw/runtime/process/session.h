// A session: the process's time with one dump. For the slow path only.
//
// Trouble is only noted where it arises, by session_fail. From then on the session counts as
// closed, and session_settle tears it down when the thread leaves the slow path.
#pragma once

#include "libraw/format/encoder.h"

struct dump_file;

// Nonzero while a dump is open, and different for each dump and each process.
uint32_t session_serial(void);

// Whether the process is exiting: there is no spool any more, so each event is written at once.
bool session_is_late(void);

// `error` is an error of dump_file.h. The first one counts.
void session_fail(int error);

// After a failure: warns once, says so in the dump, and closes it. Takes the lock.
void session_settle(void);

// The rest needs the lock.

// NULL unless a session is open.
const struct dump_file *session_dump(void);

// Before the process gives up root, or its view of the files.
void session_hold_files(void);

// Opens the default dump, unless there has been a session already.
void session_open_default(void);

// Starts a session on a new dump, after session_close.
void session_open(const char *pattern);

// Appends a frame, unless the session that it belongs to is over.
void session_append(uint32_t serial, struct piece frame);

// Writes what is known of the process. Unless `ending` is ENDING_NONE, the spool goes: every
// thread's events must be in the dump.
void session_write_process(enum ending ending, uint32_t code);

void session_begin_exit(void);

// No session starts by itself afterwards, in this process or a child.
void session_close(void);

// Returns NULL after failing the session.
struct spool_block *session_add_block(struct spool_block *old);

// Whether a recorder writes the blocks that are handed over in this session.
bool session_can_hand_over(uint32_t serial);

void session_ring_recorder(void);

// The id of a function that the recorder wants skipped, or 0.
uint32_t session_next_skip(void);

void session_add_paused_sample(uint32_t id);

// Says in the dump that something is amiss with this process.
void session_write_notice(enum notice_kind kind, uint64_t number, const char *subject,
                          const char *reason);

// Brings the spool up to date with `process`.
void session_mirror_process(void);

void session_after_fork(void);
