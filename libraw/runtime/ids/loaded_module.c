#include "libraw/runtime/ids/loaded_module.h"

#include <sys/auxv.h>
#include <sys/stat.h>

#include "libraw/format/encoder.h"
#include "libraw/os/clock.h"
#include "libraw/runtime/ids/id_table.h"
#include "libraw/runtime/ids/module_header.h"
#include "libraw/runtime/support/mappings.h"

static size_t round_up(size_t size, size_t alignment) {
    return (size + alignment - 1) & ~(alignment - 1);
}

static void find_build_id(struct loaded_module *module, const Elf64_Phdr *segment) {
    size_t alignment = segment->p_align == 8 ? 8 : 4;
    const uint8_t *notes = (const uint8_t *)(module->bias + segment->p_vaddr);
    for (size_t at = 0; at + sizeof(Elf64_Nhdr) <= segment->p_filesz;) {
        const Elf64_Nhdr *note = (const void *)(notes + at);
        size_t content = at + round_up(sizeof *note + note->n_namesz, alignment);
        at = round_up(content + note->n_descsz, alignment);
        if (content + note->n_descsz <= segment->p_filesz && note->n_type == NT_GNU_BUILD_ID &&
            note->n_namesz == 4 && memcmp(note + 1, "GNU", 4) == 0 &&
            note->n_descsz <= MAX_BUILD_ID_BYTES) {
            module->build_id = notes + content;
            module->build_id_size = note->n_descsz;
        }
    }
}

// `in_first_page` is an address in the page that starts the module's file.
static void read_segments(struct loaded_module *module, uintptr_t in_first_page) {
    const Elf64_Phdr *first = module->segments, *end = first + module->segment_count;
    uintptr_t page_mask = ~(getauxval(AT_PAGESZ) - 1);
    while (first < end && first->p_type != PT_LOAD && first->p_type != PT_PHDR)
        first++;
    if (first < end && first->p_type == PT_PHDR)
        module->bias = (uintptr_t)module->segments - first->p_vaddr;
    else if (first < end)
        module->bias = (in_first_page & page_mask) - (first->p_vaddr & page_mask);
    for (const Elf64_Phdr *segment = module->segments; segment < end; segment++) {
        uintptr_t start = module->bias + segment->p_vaddr;
        if (segment->p_type == PT_DYNAMIC)
            module->dynamic = (const void *)start;
        if (segment->p_type == PT_LOAD) {
            module->start = module->start ?: start & page_mask;
            module->end = start + segment->p_memsz;
        }
    }
}

static bool find_library(uintptr_t address, const Elf64_Dyn *program,
                         struct loaded_module *module) {
    struct module_header header;
    if (!module_header_find(address, program, &header))
        return false;
    *module = (struct loaded_module){
        .name = header.name,
        .segments = (const void *)((const char *)header.elf + header.elf->e_phoff),
        .segment_count = header.elf->e_phnum};
    // patchelf may move the table out of the first page, and then it need not be mapped.
    if (header.elf->e_phoff + header.elf->e_phnum * sizeof(Elf64_Phdr) > getauxval(AT_PAGESZ)) {
        *module = (struct loaded_module){.name = header.name, .end = address + 1};
        module->bias = module->start = (uintptr_t)header.elf;
        return true;
    }
    read_segments(module, (uintptr_t)header.elf);
    return loaded_module_holds(module, address);
}

bool loaded_module_find(uintptr_t address, struct loaded_module *module) {
    *module = (struct loaded_module){.name = "",
                                     .is_program = true,
                                     .segments = (const void *)getauxval(AT_PHDR),
                                     .segment_count = getauxval(AT_PHNUM)};
    read_segments(module, (uintptr_t)module->segments);
    if (!loaded_module_holds(module, address) && !find_library(address, module->dynamic, module))
        return false;
    module->address = address;
    for (size_t i = 0; i < module->segment_count; i++)
        if (module->segments[i].p_type == PT_NOTE)
            find_build_id(module, &module->segments[i]);

    module->key = hash_bytes(HASH_SEED, &module->bias, sizeof module->bias);
    module->key = hash_bytes(module->key, module->name, strlen(module->name));
    module->key = hash_bytes(module->key, module->build_id, module->build_id_size);
    return true;
}

struct mapped_file {
    uintptr_t address;
    struct path *path; // NULL if it is not wanted
    bool is_deleted;
};

static bool note_file(void *context, const struct mapping *mapping) {
    struct mapped_file *file = context;
    if (file->address >= mapping->start && file->address < mapping->end) {
        if (file->path && *mapping->path)
            path_join(file->path, mapping->path, "");
        file->is_deleted = mapping->is_deleted;
    }
    return file->address >= mapping->end;
}

void loaded_module_path(const struct loaded_module *module, struct path *path) {
    path_join(path, module->is_program ? (char *)getauxval(AT_EXECFN) ?: "" : module->name, "");
    // The kernel's name for the file is absolute, whatever the directory was when it was opened.
    if (*module->name != '/')
        mappings_visit(note_file, &(struct mapped_file){module->address, path});
}

static void identify_by_file(struct module_identity *identity, uintptr_t address) {
    struct mapped_file file = {address};
    struct stat status = {0};
    mappings_visit(note_file, &file);
    if (file.is_deleted) {
        identity->file_size = identity->mtime_ns = 1; // whatever is there now must not match
    } else if (KERNEL(SYS_newfstatat, AT_FDCWD, identity->path, &status, 0) == 0) {
        identity->file_size = (uint64_t)status.st_size;
        identity->mtime_ns = timespec_ns(status.st_mtim);
    }
}

void loaded_module_pack(const struct loaded_module *module, struct packer *packer) {
    struct path path;
    loaded_module_path(module, &path);
    struct module_identity identity = {
        .path = path.text, .build_id = module->build_id, .build_id_size = module->build_id_size};
    if (!module->build_id_size)
        identify_by_file(&identity, module->address);
    pack_module(packer, &identity);
}
