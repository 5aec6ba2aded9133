// The kernel's samples, context switches, forks and mappings for a process and all its descendants.
//
// The kernel allows a ring for an inherited event only if the event is tied to one CPU, so there is
// one of each for every CPU. Their records are merged here by time.
#pragma once

#include <linux/perf_event.h>
#include <sys/types.h>

#include "libraw/base/messages.h"

// A sample costs the program 1 to 10 µs, the latter in virtual machines. The period is no round
// number, so that samples do not keep step with a program's own timers.
enum { SAMPLE_PERIOD_NS = 503000 };

struct perf_ring {
    int fd;
    struct perf_event_mmap_page *page; // followed by the records
};

struct perf_record {
    uint32_t type; // PERF_RECORD_*
    uint16_t flags;
    uint32_t ring, pid, tid;
    uint64_t time_ns;
    size_t offset, size; // of the fields that follow the header, in `bytes`
};

// Starts zeroed.
struct perf_rings {
    ARRAY(struct perf_ring) list;
    size_t ring_bytes;
    bool samples_kernel; // else samples that fall in the kernel are dropped without a trace
    bool counts_lost;    // the kernel can be asked how many records it dropped
    ARRAY(struct perf_record) records;
    byte_array bytes;
};

// Recording begins when the process calls exec. On failure, the message names the setting to
// change. Close the rings either way.
bool perf_rings_open(struct perf_rings *rings, pid_t pid, struct messages *messages);

// Replaces `records` with the new ones up to that time, in order.
void perf_rings_read(struct perf_rings *rings, uint64_t until_ns);

// How many records the kernel has dropped in all, or 0 if it cannot say. It also tells of them in
// the ring, but only when it next has something to write there.
uint64_t perf_rings_lost(const struct perf_rings *rings);

void perf_rings_close(struct perf_rings *rings);
