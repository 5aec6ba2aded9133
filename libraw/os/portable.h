// What glibc 2.28 lacks, in forms that are also safe in a signal handler.
#pragma once

// Like strerror, for the errors that files give.
const char *errno_text(int error);

// Like sigabbrev_np: "SEGV", or NULL for a signal that has no name.
const char *signal_name(int signal);

// Like closefrom.
void close_from(int first_fd);
