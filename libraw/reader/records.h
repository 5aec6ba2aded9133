// What each kind of record adds to the tables of a dump that is being opened.
#pragma once

#include "libraw/reader/thread_records.h"

// Returns false if the record makes no sense.
bool records_add(struct records *records, uint32_t source, uint64_t offset,
                 const struct record *record);

// What a dropped record does. Returns false if there is no run, or the time makes no sense.
bool records_note_dropped(struct records *records, uint64_t before_ns);

// Gives the functions their stored names, and frees what is not the dump's.
void records_finish(struct records *records);
