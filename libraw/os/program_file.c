#include "libraw/os/program_file.h"

#include <elf.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "libraw/os/kernel.h"

#ifdef __x86_64__
#define OUR_MACHINE EM_X86_64
#else
#define OUR_MACHINE EM_AARCH64
#endif

enum { MAX_SCRIPT_DEPTH = 5 };

struct program {
    int fd;
    struct stat status;
    union {
        Elf64_Ehdr elf;
        Elf32_Ehdr elf32;
        char line[256]; // as much of a script as the kernel reads
    };
};

static bool is_plain_file(const char *path, struct stat *status) {
    return KERNEL(SYS_newfstatat, AT_FDCWD, path, status, 0) == 0 && S_ISREG(status->st_mode);
}

static bool can_run(const char *path) {
    return KERNEL(SYS_faccessat, AT_FDCWD, path, X_OK) == 0 &&
           is_plain_file(path, &(struct stat){0});
}

bool program_find(struct path *path, const char *name, const char *search_path) {
    if (strchr(name, '/'))
        return can_run(path_join(path, name, ""));
    for (const char *at = search_path ?: "/bin:/usr/bin";; at++) {
        size_t length = 0;
        for (; *at && *at != ':'; at++)
            if (length < sizeof path->text - 2) // a longer one leaves no room for the name
                path->text[length++] = *at;
        if (length)
            path->text[length++] = '/';
        path->text[length] = '\0';
        if (can_run(path_join(path, path->text, name)))
            return true;
        if (!*at)
            return false;
    }
}

static bool read_at(const struct program *program, void *bytes, size_t size, uint64_t offset) {
    return KERNEL(SYS_pread64, program->fd, bytes, size, offset) == (long)size;
}

static bool open_elf(struct program *program, struct path *path) {
    for (int depth = 0; depth < MAX_SCRIPT_DEPTH; depth++) {
        *program = (struct program){0};
        if (!is_plain_file(path->text, &program->status) ||
            (program->fd = kernel_open(path->text, O_RDONLY)) < 0)
            return false;
        read_at(program, program->line, sizeof program->line - 1, 0);
        if (memcmp(program->line, ELFMAG, SELFMAG) == 0)
            return true;
        kernel_close(program->fd);
        if (memcmp(program->line, "#!", 2) != 0)
            return false;
        char *start = program->line + 2, *end;
        while (*start == ' ' || *start == '\t')
            start++;
        for (end = start; !strchr(" \t\n", *end);)
            end++;
        *end = '\0';
        path_join(path, start, "");
    }
    return false;
}

// Returns false if the program names no loader.
static bool read_loader(const struct program *program, char *name, size_t capacity) {
    Elf64_Phdr segment = {0};
    for (size_t i = 0; i < program->elf.e_phnum && segment.p_type != PT_INTERP; i++)
        read_at(program, &segment, sizeof segment, program->elf.e_phoff + i * sizeof segment);
    if (segment.p_type != PT_INTERP)
        return false;
    read_at(program, name, capacity - 1, segment.p_offset);
    return true;
}

// The kernel then makes the loader ignore LD_PRELOAD, and the runtime refuses to record.
static bool gains_privileges(const struct program *program) {
    const struct stat *status = &program->status;
    long user = KERNEL(SYS_getuid), group = KERNEL(SYS_getgid);
    bool sets_group = status->st_mode & S_ISGID && status->st_mode & S_IXGRP;
    struct statfs mount = {0};
    bool would_gain = (status->st_mode & S_ISUID && status->st_uid != user) ||
                      (sets_group && status->st_gid != group) ||
                      (user && KERNEL(SYS_fgetxattr, program->fd, "security.capability") > 0);
    if (would_gain && KERNEL(SYS_prctl, PR_GET_NO_NEW_PRIVS) != 1 &&
        KERNEL(SYS_fstatfs, program->fd, &mount) == 0 && !(mount.f_flags & ST_NOSUID))
        return true;
    return KERNEL(SYS_geteuid) != user || KERNEL(SYS_getegid) != group;
}

enum { HAS_HOOKS = 1, HAS_RUNTIME = 2 };
enum tables { DYNAMIC_SYMBOLS = 1, OTHER_SYMBOLS = 2, ALL_SYMBOLS = 3 };

static int kind_of_symbol(const char *name) {
    if (strcmp(name, "__cyg_profile_func_enter") == 0 ||
        strcmp(name, "fprof_internal_fentry") == 0 || strcmp(name, "__return__") == 0)
        return HAS_HOOKS;
    // The archive has the first, and whatever links the shared library has the second.
    return strcmp(name, "fprof_internal_exit") == 0 || strcmp(name, "libfprof.so.1") == 0
               ? HAS_RUNTIME
               : 0;
}

// The linker may store a name as the end of a longer one, but ours are the end of no other.
static int search_strings(const struct program *program, uint64_t offset, uint64_t size) {
    const char *file = kernel_map(NULL, offset + size, PROT_READ, MAP_PRIVATE, program->fd, 0);
    int found = 0;
    const char *at = file ? file + offset : NULL, *last = at ? at + size : NULL;
    for (const char *end; at && (end = memchr(at, '\0', (size_t)(last - at))); at = end + 1)
        found |= kind_of_symbol(at);
    kernel_unmap(file, offset + size);
    return found;
}

// A static program that has been stripped shows nothing.
static int search_symbols(const struct program *program, enum tables tables) {
    bool is_64 = program->elf.e_ident[EI_CLASS] == ELFCLASS64;
    size_t count = is_64 ? program->elf.e_shnum : program->elf32.e_shnum;
    uint64_t file_size = (uint64_t)program->status.st_size;
    int found = 0;
    for (size_t i = 0; i < count; i++) {
        Elf64_Shdr section = {0};
        Elf32_Shdr small = {0};
        if (is_64)
            read_at(program, &section, sizeof section, program->elf.e_shoff + i * sizeof section);
        else if (read_at(program, &small, sizeof small, program->elf32.e_shoff + i * sizeof small))
            section = (Elf64_Shdr){
                .sh_type = small.sh_type, .sh_offset = small.sh_offset, .sh_size = small.sh_size};
        enum tables table = section.sh_flags & SHF_ALLOC ? DYNAMIC_SYMBOLS : OTHER_SYMBOLS;
        if (section.sh_type == SHT_STRTAB && tables & table && section.sh_offset < file_size &&
            section.sh_size <= file_size - section.sh_offset)
            found |= search_strings(program, section.sh_offset, section.sh_size);
    }
    return found;
}

static struct program_verdict find_obstacle(const struct program *program, const char *runtime) {
    char loader[256] = "";
    if (program->elf.e_ident[EI_CLASS] != ELFCLASS64)
        return (struct program_verdict){"it is a 32-bit program", .rejects_preload = true};
    if (program->elf.e_machine != OUR_MACHINE)
        return (struct program_verdict){"it is for another architecture", .rejects_preload = true};
    if (!read_loader(program, loader, sizeof loader))
        return (struct program_verdict){"it is linked statically: besides -finstrument-functions "
                                        "or -finstrument-functions-after-inlining, that takes "
                                        "$(pkg-config --static --libs fprof)"};
    const char *slash = strrchr(loader, '/');
    if (strncmp(slash ? slash + 1 : loader, "ld-musl", strlen("ld-musl")) == 0)
        return (struct program_verdict){"it uses musl, and fprof needs glibc"};
    long access = runtime && *runtime == '/' ? KERNEL(SYS_faccessat, AT_FDCWD, runtime, R_OK) : 0;
    if (access == -EACCES || access == -ENOENT)
        return (struct program_verdict){"it cannot read libfprof.so.1 as its user, under its root",
                                        .rejects_preload = true};
    return (struct program_verdict){0};
}

struct program_verdict program_examine(struct path *path, const char *runtime) {
    struct program program;
    if (!can_run(path->text) || !open_elf(&program, path))
        return (struct program_verdict){0};
    struct program_verdict verdict = find_obstacle(&program, runtime);
    bool is_privileged = gains_privileges(&program);
    if (is_privileged)
        verdict.obstacle = "it runs with raised privileges (set-user-ID, or the like)";
    verdict.cuts_off_children = is_privileged || verdict.rejects_preload;
    int found = verdict.obstacle ? search_symbols(&program, ALL_SYMBOLS) : 0;
    verdict.loses_calls = found & HAS_HOOKS && (is_privileged || !(found & HAS_RUNTIME));
    kernel_close(program.fd);
    return verdict;
}

bool program_needs_preload(struct path *path) {
    struct program program;
    if (!open_elf(&program, path))
        return false;
    int found = search_symbols(&program, ALL_SYMBOLS);
    kernel_close(program.fd);
    return found == HAS_HOOKS;
}

bool program_hides_own_hooks(struct path *path) {
    struct program program;
    if (!open_elf(&program, path))
        return false;
    bool hides = !search_symbols(&program, DYNAMIC_SYMBOLS) &&
                 search_symbols(&program, OTHER_SYMBOLS) == HAS_HOOKS;
    kernel_close(program.fd);
    return hides;
}
