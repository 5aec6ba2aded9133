// `record` inherits the program's descriptors, and lets go of them: whoever is at the other end of
// a pipe or waits for a lock must notice when the program closes it.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

// Opens /dev/null on each standard stream that is closed, so that no later descriptor takes its
// number. To the program it is still closed.
void descriptors_fill_streams(void);

// Closes all that came from our parent, except standard error and any that leads to the dump,
// whose path may be /dev/fd/N. Our own are told by their close-on-exec flag.
void descriptors_leave_inherited(const char *dump_path);

void descriptors_leave_stream(int fd);

// Standard error is kept for our messages. Returns whether someone may be waiting for its end.
bool descriptors_stderr_has_reader(void);

// Whether the process is known to have closed all its copies of our standard error.
bool descriptors_has_left_stderr(pid_t pid);
