#include "cli/record/cpu/code_map.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libfmt/text/text.h"
#include "libraw/os/clock.h"

#define DELETED " (deleted)"

enum { HAS_BUILD_ID = 1 << 14 }; // PERF_RECORD_MISC_MMAP_BUILD_ID, which older headers lack

// The path follows.
struct mapping_fields {
    uint32_t pid, tid;
    uint64_t start, size, file_offset;
    union {
        struct {
            uint32_t major, minor;
            uint64_t inode, generation;
        };
        struct {
            uint8_t build_id_size, padding[3], build_id[20];
        };
    };
    uint32_t protection, flags;
};

static uint32_t add_module(struct code_map *map, const struct module_identity *identity) {
    uint8_t packed[MAX_PATH_BYTES + MAX_BUILD_ID_BYTES + 4 * MAX_VARINT_BYTES];
    struct packer packer = packer_over(packed, sizeof packed);
    pack_module(&packer, identity);
    uint32_t index = intern_add(&map->packed_modules, packed, packer_size(&packer));
    if (index == map->modules.count) {
        struct mapped_module module = {*identity};
        // The table's copy begins with the path, one byte for the build-id's size, and the
        // build-id.
        const char *path = module.identity.path = map->packed_modules.entries.items[index].bytes;
        module.identity.build_id = (const uint8_t *)path + strlen(path) + 2;
        module.is_runtime = starts_with(path_name(path), "libfprof.so");
        ARRAY_PUSH(map->modules, module);
    }
    return index;
}

// For a file of which the kernel gave only the inode. If another has taken its path since, the
// module gets an identity that matches no file, and so no names. The inode alone cannot tell, since
// an overlay file system may show another than the kernel reported.
static uint32_t add_module_from_file(struct code_map *map, const char *path, uint64_t inode) {
    struct module_identity identity = {.path = path};
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        (status.st_ino != inode && timespec_ns(status.st_ctim) >= map->started_ns))
        return add_module(map, &identity);
    elf_version(EV_CURRENT);
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
    const void *build_id = NULL;
    ssize_t size = elf ? dwelf_elf_gnu_build_id(elf, &build_id) : 0;
    if (size > 0 && size <= MAX_BUILD_ID_BYTES) {
        identity.build_id = build_id;
        identity.build_id_size = (size_t)size;
    } else {
        identity.file_size = (uint64_t)status.st_size;
        identity.mtime_ns = timespec_ns(status.st_mtim);
    }
    uint32_t index = add_module(map, &identity);
    elf_end(elf);
    if (fd >= 0)
        close(fd);
    return index;
}

static uint32_t module_of(struct code_map *map, const struct mapping_fields *fields, char *path,
                          bool has_build_id) {
    if (strcmp(path, VDSO_PATH) == 0)
        return add_module(map, &(struct module_identity){.path = path});
    if (path[0] != '/' || path[1] == '/') // such as "//anon" and "[stack]"
        return NO_INDEX;
    if (ends_with(path, strlen(path), DELETED))
        path[strlen(path) - strlen(DELETED)] = 0;
    if (!has_build_id || !fields->build_id_size)
        return add_module_from_file(map, path, fields->inode);
    return add_module(map, &(struct module_identity){.path = path,
                                                     .build_id = fields->build_id,
                                                     .build_id_size = fields->build_id_size});
}

void code_map_add_mapping(struct code_map *map, address_space *space, const uint8_t *bytes,
                          size_t size, uint16_t flags) {
    struct mapping_fields fields;
    memcpy(&fields, bytes, sizeof fields);
    AUTO_FREE char *path =
        checked(strndup((const char *)bytes + sizeof fields, size - sizeof fields));
    struct mapping added = {fields.start, fields.start + fields.size, fields.file_offset,
                            module_of(map, &fields, path, flags & HAS_BUILD_ID)};
    // The kernel does not report unmapping. Forgetting what is covered keeps the list short.
    size_t kept = 0;
    bool covers_file = false;
    ARRAY_EACH(old, *space) {
        covers_file |= old->start < added.end && old->end > added.start;
        if (old->start < added.start || old->end > added.end)
            space->items[kept++] = *old;
    }
    space->count = kept;
    if (added.module != NO_INDEX || covers_file)
        ARRAY_PUSH(*space, added);
}

static uint32_t code_of_place(struct code_map *map, uint32_t module, uint64_t address) {
    uint32_t index =
        index_map_add(&map->places_by_address, module, address, (uint32_t)map->places.count);
    if (index == map->places.count)
        ARRAY_PUSH(map->places, (struct code_place){module, address});
    return FIRST_CPU_ENTRY_CODE + index;
}

// For a program that carries the runtime, or the stubs that lead to it.
static bool is_of_runtime(const char *symbol) {
    return starts_with(symbol, "__cyg_profile_func_") || starts_with(symbol, "fprof_") ||
           strcmp(symbol, "__fentry__") == 0 || strcmp(symbol, "__return__") == 0;
}

static const struct symbol_table *symbols_of(struct code_map *map, struct mapped_module *module,
                                             uint32_t pid) {
    if (!module->was_searched && module->identity.path[0] == '/') {
        AUTO_FREE char *program = format_text("/proc/%u/exe", pid);
        module->symbols = held_modules_add(map->held, &module->identity, program);
    }
    module->was_searched = true;
    return module->symbols;
}

uint32_t code_map_find(struct code_map *map, const address_space *space, uint32_t pid,
                       uint64_t address) {
    const struct mapping *mapping = NULL;
    for (size_t i = space->count; !mapping && i--;)
        if (address >= space->items[i].start && address < space->items[i].end)
            mapping = &space->items[i];
    if (!mapping || mapping->module == NO_INDEX)
        return code_of_place(map, NO_INDEX, 0);
    struct mapped_module *module = &map->modules.items[mapping->module];
    if (module->is_runtime)
        return CPU_CODE_RUNTIME;
    const struct symbol_table *symbols = symbols_of(map, module, pid);
    uint64_t linked;
    if (!symbols ||
        !symbol_table_address_of(symbols, address - mapping->start + mapping->file_offset, &linked))
        return code_of_place(map, mapping->module, 0);
    const struct code_symbol *symbol = symbol_table_containing(symbols, linked);
    if (symbol && is_of_runtime(symbol->name))
        return CPU_CODE_RUNTIME;
    if (!symbol && symbol_table_is_plt(symbols, linked))
        return CPU_CODE_STUB;
    return code_of_place(map, mapping->module, symbol ? symbol->address : linked);
}

void code_map_free(struct code_map *map) {
    free(map->modules.items);
    free(map->places.items);
    intern_table_free(&map->packed_modules);
    index_map_free(&map->places_by_address);
}
