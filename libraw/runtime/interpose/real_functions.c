// Finds the functions that the shared library's wrappers stand in front of.
#include <dlfcn.h>
#include <string.h>
#include <unwind.h>

#include "libraw/runtime/hooks/hooks.h"
#include "libraw/runtime/ids/loaded_module.h"
#include "libraw/runtime/interpose/wrappers.h"

#pragma weak _Unwind_GetCFA

extern HIDDEN struct real_function __start_fprof_reals[], __stop_fprof_reals[];

bool wrappers_are_idle;

static struct loaded_module module_of(const void *address) {
    struct loaded_module module;
    return loaded_module_find((uintptr_t)address, &module) ? module : (struct loaded_module){0};
}

static bool is_ours(const void *address) {
    return module_of(address).start == module_of((void *)hook_enter).start;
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
    if (!address || is_ours(address)) {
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

void wrappers_start(void) {
    // dlsym is not safe in a signal handler and clears dlerror, so what is sure to be there is
    // found now. A failed search would call malloc.
    bool has_unwinder = _Unwind_GetCFA && !module_of((void *)_Unwind_GetCFA).is_program;
    if (is_ours(dlsym(RTLD_DEFAULT, "setcontext")))
        for (struct real_function *real = __start_fprof_reals; real < __stop_fprof_reals; real++)
            if (has_unwinder || !is_of_unwinder(real->name))
                wrappers_real(real, NULL);
    wrappers_are_idle = module_of(dlsym(RTLD_DEFAULT, "__cyg_profile_func_enter")).is_program;
}
