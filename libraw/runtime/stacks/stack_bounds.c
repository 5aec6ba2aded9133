#include "libraw/runtime/stacks/stack_bounds.h"

#include <pthread.h>
#include <signal.h>

#include "libraw/os/kernel.h"

enum {
    DESCRIPTOR_WORDS = 220, // fewer than glibc's has, and enough to reach the stack's place
    LEAST_STACK_BYTES = 16 << 10,
    MAX_BYTES_ABOVE_DESCRIPTOR = 16 << 20,
    LEAST_MAIN_STACK_BYTES = 120 << 20, // the kernel maps nothing there, whatever the limit
};

#define MAX_MAIN_STACK_BYTES (UINT64_C(64) << 30)

// pthread_getattr_np would call malloc. But a thread's descriptor lies at the top of its stack, and
// holds that stack's start and size, side by side. No other two of its words enclose it.
struct stack own_stack_bounds(void) {
    const uintptr_t *words = (const uintptr_t *)pthread_self();
    uintptr_t self = (uintptr_t)words;
    for (size_t i = 0; i < DESCRIPTOR_WORDS; i++) {
        uintptr_t low = words[i], size = words[i + 1];
        if (low && low < self && size >= LEAST_STACK_BYTES && size < MAX_MAIN_STACK_BYTES &&
            low + size - self < MAX_BYTES_ABOVE_DESCRIPTOR)
            return (struct stack){low, self, STACK_EXACT};
    }
    // That leaves the main thread, whose stack ends with what the kernel passed to the program.
    uintptr_t high = getauxval(AT_RANDOM);
    // An emulator leaves no such gap, and may put the program itself there.
    bool has_gap = high - getauxval(AT_PHDR) > LEAST_MAIN_STACK_BYTES;
    uint64_t size = kernel_limit(RLIMIT_STACK);
    size = size < LEAST_MAIN_STACK_BYTES && has_gap ? LEAST_MAIN_STACK_BYTES
           : size > MAX_MAIN_STACK_BYTES            ? MAX_MAIN_STACK_BYTES
                                                    : size;
    return (struct stack){high > size ? high - size : 0, high, STACK_EXACT};
}

struct stack signal_stack_bounds(void) {
    stack_t stack = {0};
    KERNEL(SYS_sigaltstack, NULL, &stack);
    return (struct stack){(uintptr_t)stack.ss_sp, (uintptr_t)stack.ss_sp + stack.ss_size,
                          STACK_EXACT};
}
