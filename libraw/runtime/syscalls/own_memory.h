// The runtime's mappings. They are kept out of what the program locks with mlockall, where they
// would use up its allowance.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct address_range {
    uintptr_t start, end;
};

// These stand for the system calls, and take their arguments.
long own_memory_map(const long arguments[6]);
long own_memory_remap(const long arguments[6]);
long own_memory_unmap(const long arguments[6]);

// For memory that the loader has mapped.
void own_memory_add(struct address_range range);

// The lowest mapping that ends above the address. With none, both ends are UINTPTR_MAX.
struct address_range own_memory_after(uintptr_t address);

// From now on the kernel locks new mappings, so ours must be made in a way that avoids it.
void own_memory_expect_locking(void);

void own_memory_unlock_all(void);
