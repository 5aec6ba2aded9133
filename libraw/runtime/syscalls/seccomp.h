// The program's seccomp filters. They were written with no thought of us, and may kill the process
// for a system call of ours. So each call is first run through them here, and made only if they
// would allow it.
//
// The kernel does not give filters back. We know those that were installed through libc, by this
// process or by one that it descends from.
#pragma once

#include <linux/filter.h>
#include <stdbool.h>
#include <stddef.h>

#define SECCOMP_VARIABLE "FPROF_SECCOMP"

// Call it before the filter is installed. NULL stands for one that allows nothing.
void seccomp_add(const struct sock_fprog *filter);

// For a filter that has not been added.
bool seccomp_filter_allows(const struct sock_fprog *filter, long number, const long arguments[6]);

// Returns 0 if the filters allow the call, or else a negative errno.
long seccomp_verdict(long number, const long arguments[6]);

// The system call, or its verdict.
long seccomp_call(long number, const long arguments[6]);

#define PERMITTED(number, ...) seccomp_call(number, (const long[6]){__VA_ARGS__})

// The value of SECCOMP_VARIABLE for a child. It is not terminated, and is empty with no filters.
const char *seccomp_text(size_t *length);
