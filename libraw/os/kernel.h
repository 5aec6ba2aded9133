// System calls without libc: they leave errno alone, are no cancellation points, and cannot land
// in the program's own `write`. A failure is a negative errno.
#pragma once

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>

static inline long kernel_call_directly(long number, const long arguments[6]) {
    long a = arguments[0], b = arguments[1], c = arguments[2], d = arguments[3], e = arguments[4],
         f = arguments[5];
#if defined(__x86_64__)
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
#elif defined(__aarch64__)
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = a;
    register long x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d;
    register long x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;
    __asm__ volatile("svc 0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
#else
#error "fprof supports x86-64 and AArch64"
#endif
}

// The runtime has its own, which minds the program's seccomp filters and locked memory.
long kernel_call(long number, long a, long b, long c, long d, long e, long f);

#define KERNEL_PADDED(number, a, b, c, d, e, f, ...) \
    kernel_call(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define KERNEL(...) KERNEL_PADDED(__VA_ARGS__, 0, 0, 0, 0, 0, 0, 0)

static inline int kernel_open(const char *path, int flags) {
    return (int)KERNEL(SYS_openat, AT_FDCWD, path, flags | O_CLOEXEC | O_NOCTTY, 0666);
}

static inline void kernel_close(int fd) {
    KERNEL(SYS_close, fd);
}

// Returns NULL on failure.
static inline void *kernel_map(void *at, size_t size, int protection, int flags, int fd,
                               uint64_t offset) {
    long address = KERNEL(SYS_mmap, at, size, protection, flags, fd, offset);
    return address < 0 ? NULL : (void *)address;
}

// Zeroed memory that costs nothing until it is touched, or NULL.
static inline void *kernel_allocate(size_t size) {
    return kernel_map(NULL, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

static inline void kernel_unmap(const void *memory, size_t size) {
    if (memory)
        KERNEL(SYS_munmap, memory, size);
}

static inline uint64_t kernel_limit(int resource) {
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    KERNEL(SYS_prlimit64, 0, resource, NULL, &limit);
    return limit.rlim_cur;
}

// Reads the start of a small file as a string, which is empty on failure. Returns its length.
static inline size_t kernel_read_file(const char *path, char *text, size_t capacity) {
    long length = 0;
    int fd = kernel_open(path, O_RDONLY);
    if (fd >= 0) {
        length = KERNEL(SYS_read, fd, text, capacity - 1);
        kernel_close(fd);
    }
    length = length < 0 ? 0 : length;
    text[length] = '\0';
    return (size_t)length;
}
