#include "libraw/runtime/hooks/hooks.h"

#include "libraw/runtime/hooks/misses.h"

#ifdef FPROF_STATIC
bool has_thread_storage;

static void note_thread_storage(void) {
    has_thread_storage = true;
}

__attribute__((used, section(".preinit_array"))) static void (*const at_start)(void) =
    note_thread_storage;
#endif

// Apart from the hooks, which then need no stack frame.
static __attribute__((noinline)) void missed_enter(uintptr_t function, void *call_site,
                                                   uintptr_t stack_pointer, void *site) {
    enter_after_miss(&(struct hook_call){{function, stack_pointer},
                                         (uintptr_t)site,
                                         (uintptr_t)call_site,
                                         (void (*)(void))hook_enter,
                                         (void (*)(void))hook_enter});
}

static __attribute__((noinline)) void missed_exit(uintptr_t function, uintptr_t stack_pointer,
                                                  void *site) {
    exit_after_miss(&(struct hook_call){{function, stack_pointer},
                                        (uintptr_t)site,
                                        0,
                                        (void (*)(void))hook_exit,
                                        (void (*)(void))hook_enter});
}

void hook_enter(void *function, void *call_site) {
    struct call call = {(uintptr_t)function, (uintptr_t)__builtin_dwarf_cfa()};
    if (has_thread_storage && UNLIKELY(!fast_enter(call, HOOK_GETS_FUNCTION)))
        missed_enter(call.function, call_site, call.stack_pointer, __builtin_return_address(0));
}

void hook_exit(void *function, void *call_site) {
    (void)call_site;
    struct call call = {(uintptr_t)function, (uintptr_t)__builtin_dwarf_cfa()};
    if (has_thread_storage && UNLIKELY(!fast_exit(call, HOOK_GETS_FUNCTION)))
        missed_exit(call.function, call.stack_pointer, __builtin_return_address(0));
}

#define EXPORT_AS(hook, name) EXPORT __typeof__(hook) name __attribute__((alias(#hook)))

#ifdef FPROF_STATIC
EXPORT_AS(hook_enter, __cyg_profile_func_enter);
EXPORT_AS(hook_exit, __cyg_profile_func_exit);
#else
// glibc has empty hooks. Its version wins over them when we are preloaded; ours wins in a plugin
// whose host has never heard of us.
#define EXPORT_VERSIONED(hook, name)                                 \
    EXPORT_AS(hook, versioned_##hook##_fprof);                       \
    EXPORT_AS(hook, versioned_##hook##_glibc);                       \
    __asm__(".symver versioned_" #hook "_fprof, " name "@@FPROF_1\n" \
            ".symver versioned_" #hook "_glibc, " name "@" GLIBC_BASE_VERSION)
EXPORT_VERSIONED(hook_enter, "__cyg_profile_func_enter");
EXPORT_VERSIONED(hook_exit, "__cyg_profile_func_exit");
#endif
