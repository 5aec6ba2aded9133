// Every system call of the runtime passes through here, including those of the code that it shares
// with the command. This definition replaces the plain one in libraw/os.
#include "libraw/os/kernel.h"
#include "libraw/runtime/syscalls/own_memory.h"
#include "libraw/runtime/syscalls/seccomp.h"

long kernel_call(long number, long a, long b, long c, long d, long e, long f) {
    const long arguments[6] = {a, b, c, d, e, f};
    switch (number) {
    case SYS_mmap:
        return own_memory_map(arguments);
    case SYS_mremap:
        return own_memory_remap(arguments);
    case SYS_munmap:
        return own_memory_unmap(arguments);
    default:
        return seccomp_call(number, arguments);
    }
}
