#include "libraw/runtime/interpose/library_load.h"

#ifndef FPROF_STATIC

#include <dlfcn.h>
#include <sys/auxv.h>

#include "libraw/os/kernel.h"
#include "libraw/runtime/ids/imports.h"
#include "libraw/runtime/ids/library_keys.h"
#include "libraw/runtime/ids/module_header.h"
#include "libraw/runtime/ids/registry.h"
#include "libraw/runtime/interpose/own_hooks.h"
#include "libraw/runtime/interpose/real_functions.h"
#include "libraw/runtime/process/inheritance.h"
#include "libraw/runtime/process/lone_notice.h"
#include "libraw/runtime/thread/slow_path.h"

static bool has_started, are_loads_seen, is_archive_in_charge;
static _Atomic bool any_has_hooks;

bool library_loads_are_seen(void) {
    return are_loads_seen;
}

static struct loaded_module the_program(void) {
    return module_at((const void *)getauxval(AT_ENTRY));
}

bool process_has_hooks(void) {
    struct loaded_module program = the_program();
    return any_has_hooks || imports_include_runtime(&program);
}

static void tell(enum notice_kind kind, const struct loaded_module *module, const char *reason) {
    struct path path;
    loaded_module_path(module, &path);
    lone_notice_write(&(struct notice_facts){
        .kind = kind, .pid = (uint32_t)KERNEL(SYS_getpid), .subject = path.text, .reason = reason});
}

struct rebinding {
    const struct loaded_module *library;
    bool has_hooks, imports_hooks, is_in_own_namespace, has_failed;
};

// A slot that is bound lazily leads back into its library until the first call.
static bool bypasses_wrapper(const struct rebinding *rebinding, const struct import *import) {
    if (!has_started || rebinding->is_in_own_namespace || import->is_defined_here)
        return false;
    void *real = wrappers_real_named(import->name);
    // A library of the plugin's own may mean something else by a name such as `clone`.
    bool means_libc = rebinding->has_hooks || *import->name == '_';
    return real &&
           (*import->slot == real ||
            (means_libc && loaded_module_holds(rebinding->library, (uintptr_t)*import->slot)));
}

// Gives the library what it would have got from an ordinary dlopen. RTLD_DEEPBIND and dlmopen put
// libc, with its empty hooks, in front of us.
static void rebind(void *context, const struct import *import) {
    struct rebinding *rebinding = context;
    bool is_hook = import_is_hook(import->name);
    rebinding->imports_hooks |= is_hook;
    if ((!is_hook && !bypasses_wrapper(rebinding, import)) || is_in_runtime(*import->slot))
        return;
    void *function = dlsym(RTLD_DEFAULT, import->name);
    if (is_in_runtime(function) || (is_hook && is_archive_in_charge && function))
        rebinding->has_failed |=
            !import_redirect(rebinding->library, import->slot, function) && is_hook;
}

static void forget_addresses(struct thread *thread, void *library) {
    (void)thread;
    registry_note_load(library);
}

void library_welcome(uintptr_t address, bool is_in_own_namespace) {
    struct loaded_module library;
    module_header_forget_all();
    if (!loaded_module_find(address, &library) || library.is_program)
        return;
    if (library_keys_exist())
        slow_path(forget_addresses, &library);
    struct rebinding rebinding = {&library, imports_include_runtime(&library),
                                  .is_in_own_namespace = is_in_own_namespace};
    any_has_hooks |= rebinding.has_hooks;
    imports_visit(&library, rebind, &rebinding);
    if (rebinding.has_failed)
        tell(NOTICE_FOREIGN_HOOKS, &library, "its table of functions cannot be written");
    else if (!rebinding.imports_hooks && inheritance()->dump && library_calls_own_hooks(&library))
        tell(NOTICE_FOREIGN_HOOKS, &library, NULL);
    // Each library has one initializer from its start-up code.
    if (is_in_own_namespace && rebinding.has_hooks &&
        dynamic_value(&library, DT_INIT_ARRAYSZ) > sizeof(void *))
        tell(NOTICE_OTHER, &library,
             "any calls that its constructors made are missing, since dlmopen runs them before "
             "fprof can bind its hooks");
}

EXPORT void __gmon_start__(void);
void __gmon_start__(void) {
    if (is_glibc() && !is_in_runtime(__builtin_return_address(0)))
        library_welcome((uintptr_t)__builtin_return_address(0), false);
}

void library_load_start(void) {
    if (!is_glibc())
        return;
    has_started = true;
    are_loads_seen = is_in_runtime(dlsym(RTLD_DEFAULT, "__gmon_start__"));
    void *hook = dlsym(RTLD_DEFAULT, "__cyg_profile_func_enter");
    struct loaded_module owner = module_at(hook);
    is_archive_in_charge = owner.is_program && program_has_archive(&owner);
    bool is_preloaded_first = owner.start && are_loads_seen && !is_in_runtime(hook);
    if (owner.is_program ? !is_archive_in_charge : is_preloaded_first && process_has_hooks())
        tell(NOTICE_FOREIGN_HOOKS, &owner, NULL);
}

#endif
