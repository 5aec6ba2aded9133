// What the threads of a process share: its settings, and whether recording is on.
#pragma once

#include "libraw/config/dump_path.h"
#include "libraw/config/settings.h"
#include "libraw/format/encoder.h"
#include "libraw/runtime/support/arch.h"

enum { SWITCH_HISTORY = 256 };

// The starts and stops of recording. A sleeping thread learns of them later, and catches up from
// their times.
struct switches {
    bool is_on;
    uint32_t count;
    uint64_t on_since;
    uint64_t ticks[SWITCH_HISTORY]; // of the latest ones, by their number
};

// The lock guards what changes after process_configure.
struct process {
    bool is_configured;
    bool is_forbidden; // setuid
    bool under_record;
    struct settings settings;
    struct path pattern, directory; // of the default dump
    char rank[24];

    uint32_t lineage; // grows with each fork
    uint64_t fork_ticks;
    struct process_facts facts;
    struct switches switches;
    uint32_t obeyed_orders;   // of `fprof ctl`
    uintptr_t toggle_handler; // 0 unless it is installed, as far as we know
};

extern HIDDEN struct process process;

// Reads the settings, once for a program and the children that it forks.
void process_configure(void);

// Fills in `facts` for a new session.
void process_describe(void);

// What the kernel calls for this signal.
uintptr_t process_signal_handler(int signal);
