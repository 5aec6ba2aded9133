#include "libfmt/symbols/module_search.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "libfmt/symbols/sections.h"
#include "libfmt/symbols/sysroot.h"
#include "libfmt/text/text.h"
#include "libraw/os/clock.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

struct search {
    const struct module_identity *module;
    const struct search_paths *paths;
    struct module_files best;
    bool follows_link; // then a file with this checksum belongs to the module too
    GElf_Word link_checksum;
};

char *build_id_text(const struct module_identity *module) {
    char *text = allocate_zeroed(2 * module->build_id_size + 1, 1);
    for (size_t i = 0; i < module->build_id_size; i++)
        sprintf(text + 2 * i, "%02x", module->build_id[i]);
    return text;
}

void found_file_close(struct found_file *file) {
    free(file->path);
    if (file->fd >= 0)
        close(file->fd);
    *file = (struct found_file){.fd = -1};
}

static GElf_Word checksum_of(int fd) {
    uint8_t buffer[1 << 14];
    uLong checksum = 0;
    ssize_t size;
    for (off_t at = 0; (size = pread(fd, buffer, sizeof buffer, at)) > 0; at += size)
        checksum = crc32(checksum, buffer, (uInt)size);
    return (GElf_Word)checksum;
}

static bool is_the_module(const struct search *search, Elf *elf, int fd) {
    const struct module_identity *module = search->module;
    const void *id;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &id);
    if (module->build_id_size)
        return size == (ssize_t)module->build_id_size &&
               memcmp(id, module->build_id, (size_t)size) == 0;
    if (search->follows_link)
        return checksum_of(fd) == search->link_checksum;
    struct stat status;
    if (size > 0 || fstat(fd, &status) != 0)
        return false;
    // Many ways of copying a file keep only whole seconds.
    uint64_t mtime_ns =
        module->mtime_ns - (status.st_mtim.tv_nsec ? 0 : module->mtime_ns % NS_PER_SECOND);
    return (uint64_t)status.st_size == module->file_size && timespec_ns(status.st_mtim) == mtime_ns;
}

static enum fitness judge_sections(Elf *elf, bool *is_debug_only) {
    enum fitness fitness = FILE_STRIPPED;
    for (struct section section = {0}; next_section(elf, &section);) {
        if (strcmp(section.name, ".debug_info") == 0 || strcmp(section.name, ".zdebug_info") == 0)
            fitness = FILE_HAS_DWARF;
        else if (section.header.sh_type == SHT_SYMTAB && fitness < FILE_HAS_SYMBOLS)
            fitness = FILE_HAS_SYMBOLS;
        else if (strcmp(section.name, ".text") == 0)
            *is_debug_only = section.header.sh_type == SHT_NOBITS;
    }
    return fitness;
}

// Takes over the file.
static void consider_file(struct search *search, struct found_file file) {
    bool is_debug_only = false;
    if (file.fd >= 0) {
        Elf *elf = elf_begin(file.fd, ELF_C_READ, NULL);
        file.fitness = elf_kind(elf) != ELF_K_ELF            ? FILE_NOT_ELF
                       : is_the_module(search, elf, file.fd) ? judge_sections(elf, &is_debug_only)
                                                             : FILE_CHANGED;
        elf_end(elf);
    }
    struct found_file *best = is_debug_only ? &search->best.debug : &search->best.code;
    if (file.fitness > best->fitness) {
        found_file_close(best);
        *best = file;
    } else {
        found_file_close(&file);
    }
}

static bool is_complete(const struct search *search) {
    const struct module_files *best = &search->best;
    return best->code.fitness == FILE_HAS_DWARF ||
           (best->code.fitness >= FILE_STRIPPED && best->debug.fitness == FILE_HAS_DWARF);
}

// Takes over `path`, which comes from the dump: merely opening a device may set it going.
static void consider(struct search *search, char *path) {
    struct found_file file = {FILE_MISSING, path, -1};
    struct stat status;
    if (is_complete(search) || !path)
        file.fitness = FILE_MISSING;
    else if (stat(path, &status) != 0)
        file.fitness = errno == ENOENT || errno == ENOTDIR ? FILE_MISSING : FILE_UNREADABLE;
    else if (!S_ISREG(status.st_mode))
        file.fitness = FILE_NOT_ELF;
    else if ((file.fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)) < 0)
        file.fitness = FILE_UNREADABLE;
    consider_file(search, file);
}

// Takes over `path`, a path of the machine on which the program ran.
static void consider_in_roots(struct search *search, char *path) {
    if (search->paths->sysroot)
        consider(search, sysroot_resolve(search->paths->sysroot, path));
    consider(search, path);
}

static void search_by_path(struct search *search) {
    const char *path = search->module->path, *name = path_name(path);
    consider_in_roots(search, copy_text(path));
    ARRAY_EACH(directory, search->paths->debug_dirs) {
        consider(search, format_text("%s/%s", *directory, name));
        consider(search, format_text("%s/%s.debug", *directory, name));
        consider(search, format_text("%s/%s", *directory, path));
        consider(search, format_text("%s/%s.debug", *directory, path));
    }
    // What lies in these places says nothing of why the module itself cannot be used.
    enum fitness fitness = search->best.code.fitness;
    consider_in_roots(search, format_text("%s.debug", path));
    consider_in_roots(search, format_text(SYSTEM_DEBUG_DIR "/%s.debug", path));
    if (search->best.code.fitness < FILE_STRIPPED)
        search->best.code.fitness = fitness;
}

static void search_by_build_id(struct search *search) {
    AUTO_FREE char *id = build_id_text(search->module);
    AUTO_FREE char *hashed = format_text(".build-id/%.2s/%s.debug", id, id + 2);
    ARRAY_EACH(directory, search->paths->debug_dirs)
        consider(search, format_text("%s/%s", *directory, hashed));
    consider_in_roots(search, format_text(SYSTEM_DEBUG_DIR "/%s", hashed));
}

// The places in which gdb looks for the file that .gnu_debuglink names.
static void search_by_link(struct search *search) {
    Elf *elf = elf_begin(search->best.code.fd, ELF_C_READ, NULL);
    const char *found = dwelf_elf_gnu_debuglink(elf, &search->link_checksum);
    AUTO_FREE char *link = found ? copy_text(found) : NULL;
    elf_end(elf);
    if (!link)
        return;
    search->follows_link = true;
    const char *path = search->module->path, *copy = search->best.code.path;
    AUTO_FREE char *home = format_text("%.*s", (int)(path_name(path) - path), path);
    AUTO_FREE char *beside = format_text("%.*s", (int)(path_name(copy) - copy), copy);
    consider(search, format_text("%s%s", beside, link));
    consider(search, format_text("%s.debug/%s", beside, link));
    consider_in_roots(search, format_text("%s%s", home, link));
    consider_in_roots(search, format_text("%s.debug/%s", home, link));
    consider_in_roots(search, format_text(SYSTEM_DEBUG_DIR "/%s%s", home, link));
    consider_in_roots(search, format_text(SYSTEM_DEBUG_DIR "/%s", link));
    ARRAY_EACH(directory, search->paths->debug_dirs) {
        consider(search, format_text("%s/%s", *directory, link));
        consider(search, format_text("%s/%s%s", *directory, home, link));
    }
}

static void search_under_any_name(struct search *search) {
    const struct module_identity *module = search->module;
    text_array files = build_id_index_find(search->paths->index, search->paths->debug_dirs,
                                           module->build_id, module->build_id_size);
    ARRAY_EACH(path, files)
        consider(search, copy_text(*path));
}

struct module_files module_search(const struct module_identity *module,
                                  const struct search_paths *paths) {
    elf_version(EV_CURRENT);
    struct search search = {module, paths, {{.fd = -1}, {.fd = -1}}};
    if (paths->opened && paths->opened->fd >= 0)
        consider_file(&search, (struct found_file){FILE_UNREADABLE, copy_text(paths->opened->path),
                                                   fcntl(paths->opened->fd, F_DUPFD_CLOEXEC, 0)});
    else if (paths->opened)
        consider(&search, copy_text(paths->opened->path));
    search_by_path(&search);
    if (module->build_id_size)
        search_by_build_id(&search);
    if (!is_complete(&search) && search.best.code.fitness >= FILE_STRIPPED)
        search_by_link(&search);
    // This comes last, since it opens every file in the folders.
    if (!is_complete(&search) && search.best.debug.fitness < FILE_HAS_DWARF &&
        module->build_id_size && paths->index)
        search_under_any_name(&search);
    return search.best;
}
