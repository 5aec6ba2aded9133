// Puts a mark into a thread's frame. For the slow path only, after thread_catch_up.
#pragma once

#include "libraw/runtime/fprof.h"
#include "libraw/runtime/thread/events.h"

struct mark_request {
    enum mark_code code;
    const char *category, *name;
    uint64_t id;
    const struct fprof_arg *args;
    size_t arg_count;
};

// What is wrong with the request is mended or left out, and counted as misuse.
void mark_write(struct thread *thread, const struct mark_request *request);

void mark_write_id(struct thread *thread, enum mark_code code, uint64_t id);

// Makes sure that one event and the mark after it land in one frame.
void mark_reserve(struct thread *thread);

#define NULL_NAME "(null)"
