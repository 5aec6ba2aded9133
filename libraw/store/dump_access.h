// Keeps hold of a dump and its ledger, whatever the program and its surroundings do: close all
// descriptors, change user, remove the dump, or end the run while a child is yet to record.
#pragma once

#include "libraw/store/dump_file.h"

// Makes sure of the descriptor, and brings back a dump that was removed. Returns its size, or an
// error.
long dump_reach(struct dump_file *file);

// Takes the shared lock, and notes how the dump begins.
void dump_hold(struct dump_file *file);

// Appends to the dump itself, which has `size` bytes, and leaves no torn frame for good.
int dump_write(struct dump_file *file, uint64_t size, size_t padding, struct piece frames);

// Maps the ledger that is in the folder now. On an error, an earlier one stays, or memory stands
// in.
int dump_join_ledger(struct dump_file *file);

// Gives a new ledger this writer's `keep_last`, or takes that of an old one.
void dump_set_up_ledger(struct dump_file *file);

// Does both, for a writer whose folder is gone.
int dump_rejoin_ledger(struct dump_file *file);

// Opens the run again if its last process has closed it. Call it once the spool exists.
int dump_stay_in_run(struct dump_file *file);

// For a process that may not open the dump. Returns whether there is a shelf for it.
bool dump_become_guest(struct dump_file *file);

// Keeps the run going, though this process has no spool, until dump_stop_holding.
void dump_become_holder(struct dump_file *file);
void dump_stop_holding(struct dump_file *file);
