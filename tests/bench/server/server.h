// A small key-value server, built like the real ones: a daemon, workers that it forks, a thread for
// each connection, and many small functions. It listens on the loopback address only.
#pragma once

#include <stddef.h>

enum { MAX_REPLY = 1024 };

// Starts the worker's store, and its housekeeping thread.
void store_start(void);

// Answers one line, which it may change. Returns the length of the reply.
size_t handle_request(char *line, char reply[MAX_REPLY]);
