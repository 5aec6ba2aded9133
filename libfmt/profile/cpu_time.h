// A thread's CPU time beside its time in a profile.
//
// The runtime measured it over one stretch, from the thread's start and with the hooks. A profile
// may be of less than that (filters, pauses) or of more (the last moments before a crash). With
// `record --cpu` the profile itself tells.
#pragma once

#include "libfmt/profile/profile.h"

// On the basis of the profile's total: of the same stretch, and less what was subtracted. Returns 0
// if that is not known closely enough.
uint64_t cpu_time_of(const struct profile *profile);

// Whether the thread certainly spent most of its time in the profile off the CPU.
bool cpu_time_shows_waiting(const struct dump *dump, const struct thread_share *share);
