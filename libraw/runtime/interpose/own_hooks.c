#include "libraw/runtime/interpose/own_hooks.h"

#include "libraw/os/program_file.h"
#include "libraw/runtime/ids/imports.h"

// Every release of the archive reads this variable, and so has its name, stripped or not.
bool program_has_archive(const struct loaded_module *program) {
    static const char name[] = "FPROF_RUN";
    for (size_t i = program->segment_count; i--;) {
        const Elf64_Phdr *segment = &program->segments[i];
        if (segment->p_type != PT_LOAD || (segment->p_flags & (PF_R | PF_W)) != PF_R ||
            segment->p_filesz < sizeof name)
            continue;
        const char *at = (const char *)(program->bias + segment->p_vaddr);
        for (const char *end = at + segment->p_filesz - sizeof name + 1;
             (at = memchr(at, *name, (size_t)(end - at))); at++)
            if (memcmp(at, name, sizeof name) == 0)
                return true;
    }
    return false;
}

static bool is_call_of(const uint8_t *code, uintptr_t target) {
    int32_t operand;
#ifdef __x86_64__
    __builtin_memcpy(&operand, code + 1, sizeof operand);
    return *code == 0xe8 && (intptr_t)code + 5 + operand == (intptr_t)target;
#else
    __builtin_memcpy(&operand, code, sizeof operand);
    return (uint32_t)operand == (0x94000000 | ((target - (uintptr_t)code) >> 2 & 0x3ffffff));
#endif
}

static bool calls_directly(const struct loaded_module *library, uintptr_t target) {
    for (size_t i = 0; i < library->segment_count; i++) {
        const Elf64_Phdr *segment = &library->segments[i];
        const uint8_t *code = (const uint8_t *)(library->bias + segment->p_vaddr);
        if (segment->p_type == PT_LOAD && segment->p_flags == (PF_R | PF_X))
            for (size_t at = 0; at + 5 <= segment->p_filesz; at++)
                if (is_call_of(code + at, target))
                    return true;
    }
    return false;
}

static bool is_of_system(const char *path) {
    return strncmp(path, "/lib", 4) == 0 || strncmp(path, "/usr/lib", 8) == 0;
}

bool library_calls_own_hooks(const struct loaded_module *library) {
    struct path path;
    loaded_module_path(library, &path);
    if (is_of_system(path.text)) // which spares most processes the search
        return false;
    // One that only offers hooks to others loses nothing.
    uintptr_t exported = exported_address(library, "__cyg_profile_func_enter");
    return exported ? calls_directly(library, exported) : program_hides_own_hooks(&path);
}
