// The open calls of stacks that no thread is running on. Any thread may take them up again.
//
// They are found by an address on their stack, or by a token. When a stack is put to a new use, the
// calls parked on it go, so an abandoned fiber leaves nothing behind. But coroutines may share a
// stack by copying it away, and a ucontext_t may still lead back to such calls by their token.
// Those are kept aside, within a fixed budget.
//
// Everything here needs the lock, and a pointer is valid only until the next call of parked_add.
#pragma once

#include "libraw/runtime/thread/thread.h"

struct parked {
    uint64_t token;
    uint64_t key; // in its tree
    uint32_t left, right;
    const void *context; // the ucontext_t that holds the token, or NULL
    struct stack stack;
    uint32_t depth; // at least 1
    uint8_t size_class, place;
    struct call calls[];
};

// What pairs suspends with their resumes in the dump.
static inline uint32_t parked_serial(uint64_t token) {
    return (uint32_t)(token >> 32);
}

// Copies the thread's open calls up to this depth, and returns their token, or 0 when out of
// memory. Those of a thread's own stack are not found by address, since fibers' stacks may lie
// inside it.
uint64_t parked_add(const struct thread *thread, uint32_t depth, const void *context,
                    bool is_own_stack);

// Any number is safe to ask for. Returns NULL unless it is the token of calls that are still
// parked.
struct parked *parked_by_token(uint64_t token);

// The first stack that ends above the address, or NULL.
struct parked *parked_above(uintptr_t address);

void parked_remove(struct parked *parked);

// Its stack now holds something else.
void parked_displace(struct parked *parked);
