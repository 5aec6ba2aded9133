// Linked into whatever says -lfprof, by the linker script that is installed as libfprof.so.

void fprof_internal_unloaded(void);

// This reference keeps the runtime linked under --as-needed, wherever -lfprof stands. The call
// covers a plugin whose host closes it with libc's own dlclose, which we never see.
__attribute__((destructor(101), no_instrument_function)) static void at_unload(void) {
    fprof_internal_unloaded();
}
