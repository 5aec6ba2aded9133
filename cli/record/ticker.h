// The sampled clock. It ticks in a process of its own, which can tell the program to go back to
// the precise clock even when `record` is killed.
#pragma once

#include <stdbool.h>
#include <sys/types.h>

#include "libraw/config/dump_path.h"
#include "libraw/store/ticker_page.h"

// Starts zeroed.
struct ticker {
    struct path path;
    struct ticker_file *file; // NULL unless it was started
    pid_t pid;                // 0 unless it is running
};

// Returns false with errno set.
bool ticker_start(struct ticker *ticker, const char *dump_path, uint64_t tick_ns,
                  enum clock_source source);

// Sends the program back to the precise clock if the ticker has died or been stopped.
void ticker_check(struct ticker *ticker);

// Returns for how long in all the clock was late.
uint64_t ticker_stop(struct ticker *ticker);
