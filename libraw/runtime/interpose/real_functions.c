// Finds the functions that the shared library's wrappers stand in front of.
#include "libraw/runtime/interpose/real_functions.h"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <string.h>
#include <unwind.h>

#pragma weak _Unwind_GetCFA
#pragma weak gnu_get_libc_version

extern HIDDEN struct real_function __start_fprof_reals[], __stop_fprof_reals[];

bool wrappers_are_idle;

struct loaded_module module_at(const void *address) {
    struct loaded_module module;
    return loaded_module_find((uintptr_t)address, &module) ? module : (struct loaded_module){0};
}

bool is_in_runtime(const void *address) {
    static _Atomic uintptr_t end;
    extern HIDDEN const char __ehdr_start[];
    if (!end)
        end = module_at(__ehdr_start).end;
    return (const char *)address >= __ehdr_start && (uintptr_t)address < end;
}

bool is_glibc(void) {
    return gnu_get_libc_version;
}

static bool is_of_unwinder(const char *name) {
    return strncmp(name, "_Unwind", 7) == 0;
}

// A C program may open a C++ plugin, whose unwinder then lies outside the global scope.
static void *find_beside(const char *name, void *caller) {
    Dl_info module;
    void *handle =
        dladdr(caller, &module) ? dlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *address = handle ? dlsym(handle, name) : NULL;
    if (!address || is_in_runtime(address)) {
        handle = dlopen(is_of_unwinder(name) ? "libgcc_s.so.1" : "libc.so.6", RTLD_LAZY);
        address = handle ? dlsym(handle, name) : NULL;
    }
    return address;
}

void *wrappers_real(struct real_function *real, void *caller) {
    void *address = atomic_load_explicit(&real->address, memory_order_relaxed);
    if (!address)
        real->address = address = dlsym(RTLD_NEXT, real->name) ?: find_beside(real->name, caller);
    return address;
}

void *wrappers_real_named(const char *name) {
    for (struct real_function *real = __start_fprof_reals; real < __stop_fprof_reals; real++)
        if (strcmp(real->name, name) == 0)
            return real->address;
    return NULL;
}

void wrappers_start(void) {
    if ((wrappers_are_idle = !is_glibc()))
        return;
    // dlsym is not safe in a signal handler and clears dlerror, so what is sure to be there is
    // found now. A failed search would call malloc.
    bool has_unwinder = _Unwind_GetCFA && !module_at((void *)_Unwind_GetCFA).is_program;
    if (is_in_runtime(dlsym(RTLD_DEFAULT, "setcontext")))
        for (struct real_function *real = __start_fprof_reals; real < __stop_fprof_reals; real++)
            if (has_unwinder || !is_of_unwinder(real->name))
                wrappers_real(real, NULL);
    wrappers_are_idle = module_at(dlsym(RTLD_DEFAULT, "__cyg_profile_func_enter")).is_program;
}
