// Finds the functions that the shared library's wrappers stand in front of.
#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <unwind.h>

#include "libraw/runtime/hooks/hooks.h"
#include "libraw/runtime/interpose/wrappers.h"

#pragma weak _Unwind_GetCFA

extern HIDDEN struct real_function __start_fprof_reals[], __stop_fprof_reals[];

bool wrappers_are_idle;

static const struct link_map *module_of(void *address) {
    struct dl_find_object found;
    return _dl_find_object(address, &found) == 0 ? found.dlfo_link_map : NULL;
}

static bool is_of_unwinder(const char *name) {
    return strncmp(name, "_Unwind", 7) == 0;
}

// A C program may open a C++ plugin, whose unwinder then lies outside the global scope.
static void *find_beside(const char *name, void *caller) {
    const struct link_map *module = module_of(caller);
    void *handle = module ? dlopen(module->l_name, RTLD_LAZY | RTLD_NOLOAD) : NULL;
    void *address = handle ? dlsym(handle, name) : NULL;
    if (!address || module_of(address) == module_of((void *)hook_enter)) {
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
    const struct link_map *self = module_of((void *)hook_enter);
    // dlsym is not safe in a signal handler and clears dlerror, so what is sure to be there is
    // found now. A failed search would call malloc.
    const struct link_map *unwinder = module_of((void *)_Unwind_GetCFA);
    bool has_unwinder = unwinder && *unwinder->l_name;
    if (module_of(dlsym(RTLD_DEFAULT, "setcontext")) == self)
        for (struct real_function *real = __start_fprof_reals; real < __stop_fprof_reals; real++)
            if (has_unwinder || !is_of_unwinder(real->name))
                wrappers_real(real, NULL);
    const struct link_map *owner = module_of(dlsym(RTLD_DEFAULT, "__cyg_profile_func_enter"));
    wrappers_are_idle = owner && !*owner->l_name;
}
