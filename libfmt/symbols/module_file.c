#include "libfmt/symbols/module_file.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "libfmt/text/text.h"
#include "libraw/os/clock.h"

#define SYSTEM_DEBUG_DIR "/usr/lib/debug"

// From worst to best.
enum fitness { MISSING, UNREADABLE, NOT_ELF, CHANGED, STRIPPED, HAS_SYMBOLS, HAS_DWARF };

struct search {
    const struct module_identity *module;
    enum fitness fitness;
    char *path;
    int fd;
};

char *build_id_text(const struct module_identity *module) {
    char *text = allocate_zeroed(2 * module->build_id_size + 1, 1);
    for (size_t i = 0; i < module->build_id_size; i++)
        sprintf(text + 2 * i, "%02x", module->build_id[i]);
    return text;
}

static bool is_the_module(const struct module_identity *module, Elf *elf,
                          const struct stat *status) {
    const void *id;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &id);
    if (module->build_id_size)
        return size == (ssize_t)module->build_id_size &&
               memcmp(id, module->build_id, (size_t)size) == 0;
    // Many ways of copying a file keep only whole seconds.
    uint64_t mtime_ns =
        module->mtime_ns - (status->st_mtim.tv_nsec ? 0 : module->mtime_ns % NS_PER_SECOND);
    return size <= 0 && (uint64_t)status->st_size == module->file_size &&
           timespec_ns(status->st_mtim) == mtime_ns;
}

static enum fitness judge_sections(Elf *elf) {
    enum fitness fitness = STRIPPED;
    size_t names = 0;
    elf_getshdrstrndx(elf, &names);
    GElf_Shdr header;
    for (Elf_Scn *section = NULL;
         (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
        const char *name = elf_strptr(elf, names, header.sh_name) ?: "";
        if (strcmp(name, ".debug_info") == 0 || strcmp(name, ".zdebug_info") == 0)
            return HAS_DWARF;
        if (header.sh_type == SHT_SYMTAB)
            fitness = HAS_SYMBOLS;
    }
    return fitness;
}

// The path comes from the dump, and merely opening a device may set it going.
static enum fitness judge(const struct module_identity *module, const char *path, int *fd) {
    struct stat status;
    if (stat(path, &status) != 0)
        return errno == ENOENT || errno == ENOTDIR ? MISSING : UNREADABLE;
    if (!S_ISREG(status.st_mode))
        return NOT_ELF;
    if ((*fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)) < 0)
        return UNREADABLE;
    Elf *elf = elf_begin(*fd, ELF_C_READ, NULL);
    enum fitness fitness = elf_kind(elf) != ELF_K_ELF            ? NOT_ELF
                           : is_the_module(module, elf, &status) ? judge_sections(elf)
                                                                 : CHANGED;
    elf_end(elf);
    return fitness;
}

// Takes over `path`.
static void consider(struct search *search, char *path) {
    int fd = -1;
    enum fitness fitness =
        search->fitness == HAS_DWARF ? MISSING : judge(search->module, path, &fd);
    if (fitness > search->fitness) {
        struct search better = {search->module, fitness, path, fd};
        path = search->path;
        fd = search->fd;
        *search = better;
    }
    free(path);
    if (fd >= 0)
        close(fd);
}

static void consider_build_id(struct search *search, const char *root, const char *directory) {
    AUTO_FREE char *id = build_id_text(search->module);
    if (*id)
        consider(search, format_text("%s%s/.build-id/%.2s/%s.debug", root, directory, id, id + 2));
}

static void search_everywhere(struct search *search, const struct search_paths *paths) {
    const char *path = search->module->path, *name = path_name(path);
    if (paths->sysroot)
        consider(search, format_text("%s/%s", paths->sysroot, path));
    consider(search, copy_text(path));
    ARRAY_EACH(directory, paths->debug_dirs) {
        consider_build_id(search, "", *directory);
        consider(search, format_text("%s/%s", *directory, name));
        consider(search, format_text("%s/%s.debug", *directory, name));
        consider(search, format_text("%s/%s", *directory, path));
        consider(search, format_text("%s/%s.debug", *directory, path));
    }
    if (search->fitness >= STRIPPED) // libdwfl goes on from there
        return;
    consider(search, format_text("%s.debug", path));
    if (paths->sysroot)
        consider_build_id(search, paths->sysroot, SYSTEM_DEBUG_DIR);
    consider_build_id(search, "", SYSTEM_DEBUG_DIR);
}

// Where libdwfl follows build-ids and .gnu_debuglink. It wants absolute directories.
static char *debug_search_path(const struct search_paths *paths) {
    char *text = NULL;
    size_t size;
    FILE *out = checked(open_memstream(&text, &size));
    fputs(":.debug", out);
    ARRAY_EACH(directory, paths->debug_dirs) {
        AUTO_FREE char *absolute = realpath(*directory, NULL);
        fprintf(out, ":%s", absolute ?: "");
    }
    AUTO_FREE char *sysroot = paths->sysroot ? realpath(paths->sysroot, NULL) : NULL;
    fprintf(out, ":%s" SYSTEM_DEBUG_DIR ":" SYSTEM_DEBUG_DIR, sysroot ?: "");
    fclose(out);
    return text;
}

// With neither a build-id nor the checksum of a link, libdwfl would take any NAME.debug on trust.
static int find_debug_file(Dwfl_Module *module, void **context, const char *name, Dwarf_Addr base,
                           const char *path, const char *link, GElf_Word checksum, char **found) {
    const unsigned char *id;
    GElf_Addr address;
    if (!(link && checksum) && dwfl_module_build_id(module, &id, &address) <= 0)
        return -1;
    return dwfl_standard_find_debuginfo(module, context, name, base, path, link, checksum, found);
}

const char *module_file_open(struct module_file *file, const struct module_identity *module,
                             const struct search_paths *paths) {
    static const char *const problems[] = {
        [MISSING] = "is missing",
        [UNREADABLE] = "cannot be read",
        [NOT_ELF] = "is damaged, or is no ELF file",
        [CHANGED] = "has changed since it was recorded",
    };
    elf_version(EV_CURRENT);
    *file = (struct module_file){0};
    struct search search = {module, MISSING, NULL, -1};
    search_everywhere(&search, paths);
    AUTO_FREE char *path = search.path;
    if (search.fitness >= STRIPPED) {
        file->has_dwarf = search.fitness == HAS_DWARF;
        file->debug_path = debug_search_path(paths);
        file->callbacks = (Dwfl_Callbacks){.find_debuginfo = find_debug_file,
                                           .debuginfo_path = &file->debug_path};
        file->session = checked(dwfl_begin(&file->callbacks));
        file->module = dwfl_report_elf(file->session, path_name(path), path, search.fd, 0, true);
        dwfl_report_end(file->session, NULL, NULL);
    }
    if (file->module)
        return NULL;
    if (search.fd >= 0)
        close(search.fd);
    return problems[search.fitness < STRIPPED ? search.fitness : NOT_ELF];
}

void module_file_close(struct module_file *file) {
    dwfl_end(file->session);
    free(file->debug_path);
    *file = (struct module_file){0};
}
