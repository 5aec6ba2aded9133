// Tells which function lies at an address of a process, from the kernel's reports of mappings.
//
// Each distinct place gets a number. A module's symbols are read when the first sample falls in it.
#pragma once

#include "libfmt/symbols/held_modules.h"
#include "libraw/format/cpu_record.h"

struct mapping {
    uint64_t start, end, file_offset;
    uint32_t module; // NO_INDEX for code in no file
};

// One process's executable mappings. Where they overlap, the later one holds.
typedef ARRAY(struct mapping) address_space;

struct mapped_module {
    struct module_identity identity;
    bool is_runtime, was_searched;
    const struct symbol_table *symbols; // NULL if its file was not found
};

struct code_place {
    uint32_t module; // or NO_INDEX
    // As linked: a function's entry; the sample's own address if no symbol covers it; or 0.
    uint64_t address;
};

// Starts zeroed but for the first two.
struct code_map {
    struct held_modules *held;
    uint64_t started_ns; // since 1970
    ARRAY(struct mapped_module) modules;
    ARRAY(struct code_place) places;
    struct intern_table packed_modules;
    struct index_map places_by_address;
};

// Takes the fields of a PERF_RECORD_MMAP2.
void code_map_add_mapping(struct code_map *map, address_space *space, const uint8_t *bytes,
                          size_t size, uint16_t flags);

// Returns CPU_CODE_RUNTIME, CPU_CODE_STUB, or FIRST_CPU_ENTRY_CODE plus the number of a place.
uint32_t code_map_find(struct code_map *map, const address_space *space, uint32_t pid,
                       uint64_t address);

void code_map_free(struct code_map *map);
