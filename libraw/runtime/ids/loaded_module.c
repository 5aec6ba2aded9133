#include "libraw/runtime/ids/loaded_module.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "libraw/config/dump_path.h"
#include "libraw/format/encoder.h"
#include "libraw/os/clock.h"
#include "libraw/runtime/ids/id_table.h"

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

bool loaded_module_find(uintptr_t address, struct loaded_module *module) {
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0)
        return false;
    const struct link_map *map = found.dlfo_link_map;
    *module = (struct loaded_module){
        .address = address, .bias = map->l_addr, .name = map->l_name, .is_program = !*map->l_name};

    const Elf64_Ehdr *header = found.dlfo_map_start;
    const Elf64_Phdr *segments = NULL;
    size_t count = 0;
    if (module->is_program) { // whose mapping need not start with its header
        segments = (const void *)getauxval(AT_PHDR);
        count = getauxval(AT_PHNUM);
    } else if (memcmp(header->e_ident, ELFMAG, SELFMAG) == 0 &&
               header->e_phoff + header->e_phnum * sizeof *segments <= getauxval(AT_PAGESZ)) {
        segments = (const void *)((const char *)header + header->e_phoff);
        count = header->e_phnum;
    }
    for (size_t i = 0; i < count; i++)
        if (segments[i].p_type == PT_NOTE)
            find_build_id(module, &segments[i]);

    module->key = hash_bytes(HASH_SEED, &module->bias, sizeof module->bias);
    module->key = hash_bytes(module->key, module->name, strlen(module->name));
    module->key = hash_bytes(module->key, module->build_id, module->build_id_size);
    return true;
}

static uintptr_t parse_hex(const char **at) {
    uintptr_t value = 0;
    for (const char *digit, *digits = "0123456789abcdef"; **at && (digit = strchr(digits, **at));
         ++*at)
        value = value << 4 | (uintptr_t)(digit - digits);
    return value;
}

// Takes the path from a line of /proc/self/maps, if that line covers the address.
static bool path_in_line(const char *line, uintptr_t address, struct path *path) {
    uintptr_t start = parse_hex(&line);
    line++;
    if (address < start || address >= parse_hex(&line) || !(line = strchr(line, '/')))
        return false;
    struct packer text = packer_over(path->text, sizeof path->text);
    for (; *line && strcmp(line, " (deleted)") != 0; line++) {
        bool is_newline = strncmp(line, "\\012", 4) == 0;
        pack_byte(&text, is_newline ? '\n' : (uint8_t)*line);
        line += is_newline ? 3 : 0;
    }
    return *packer_text(&text);
}

// The kernel's name for the file is absolute, whatever the directory was when it was opened.
static bool mapped_path(uintptr_t address, struct path *path) {
    int fd = kernel_open("/proc/self/maps", O_RDONLY);
    if (fd < 0)
        return false;
    char chunk[4096] = "", line[MAX_PATH_BYTES + 256];
    struct packer text = packer_over(line, sizeof line);
    bool found = false;
    for (long size; !found && (size = KERNEL(SYS_read, fd, chunk, sizeof chunk)) > 0;) {
        for (long i = 0; !found && i < size; i++) {
            if (chunk[i] != '\n') {
                pack_byte(&text, (uint8_t)chunk[i]);
                continue;
            }
            found = *packer_text(&text) && path_in_line(line, address, path);
            text = packer_over(line, sizeof line);
        }
    }
    kernel_close(fd);
    return found;
}

void loaded_module_pack(const struct loaded_module *module, struct packer *packer) {
    struct path path;
    if (*module->name == '/' || !mapped_path(module->address, &path))
        path_join(&path, module->is_program ? (char *)getauxval(AT_EXECFN) ?: "" : module->name,
                  "");
    struct module_identity identity = {
        .path = path.text, .build_id = module->build_id, .build_id_size = module->build_id_size};
    struct stat status = {0};
    if (!module->build_id_size && KERNEL(SYS_newfstatat, AT_FDCWD, path.text, &status, 0) == 0) {
        identity.file_size = (uint64_t)status.st_size;
        identity.mtime_ns = timespec_ns(status.st_mtim);
    }
    pack_module(packer, &identity);
}
