// The constants of a CPU record: what the kernel saw of a run's threads during a stretch of time.
// docs/format.md describes the layout.
#pragma once

#define VDSO_PATH "[vdso]" // the kernel's name for the code that it maps into every process

enum cpu_activity {
    CPU_UNKNOWN, // the thread did not exist, recording was paused, or the kernel dropped records
    CPU_RUNNING,
    CPU_BLOCKED,
    CPU_RUNNABLE,
};

// A thread's state is an activity and perhaps CPU_IN_CALLS_ONLY.
enum {
    CPU_ACTIVITY_MASK = 3,
    // Recording was turned on or off about then. Only an open call proves that it was on.
    CPU_IN_CALLS_ONLY = 4,
    CPU_STATES = 8,
};

// A code below CPU_STATES is the thread's new state. Any other is a sample.
enum cpu_code {
    CPU_CODE_KERNEL = CPU_STATES,
    CPU_CODE_RUNTIME, // in the hooks, or elsewhere in libfprof
    CPU_CODE_STUB,    // in a linker's stub, which counts as part of the function that called it
    FIRST_CPU_ENTRY_CODE = 16,
};

enum {
    MAX_CPU_RECORD_EVENTS = 1 << 16,
    MAX_CPU_RECORD_TRACKS = 1 << 10,
    MAX_CPU_BODY_BYTES = 1 << 20,
    MIN_CPU_PERIOD_NS = 10000,
    MAX_CPU_PERIOD_NS = 1000000000,
};
