// Hears from the processes that cannot reach the dump, and speaks for them: see last_resort.h.
#pragma once

#include "cli/record/run_dump.h"

// Returns a socket, or -1. The kernel queues some ten messages or more, and refuses the rest.
int unreached_listen(const struct run_dump *dump);

// Appends what they said, and closes the socket.
void unreached_report(int socket, struct run_dump *dump);
