#include "libraw/runtime/hooks/patch.h"

#include <string.h>

#include "libraw/os/kernel.h"

#ifdef __x86_64__

enum {
    CALL = 0xe8,
    TEST_EAX = 0xa9, // takes the call's four bytes as its operand
    INDIRECT = 0xff,
    COMPARE = 0x3b,
    THROUGH_GOT = 0x15, // follows either of the last two
    MAX_STUBS = 3,
    MAX_SEARCHED_BYTES = 256 << 10,
};

// Bytes that only look like a call point anywhere, so what they point to is read through the file.
static bool peek(int memory, uintptr_t address, void *bytes, size_t size) {
    return KERNEL(SYS_pread64, memory, bytes, size, address) == (long)size;
}

// What an instruction that ends at `end` refers to, by the offset at `operand`.
static uintptr_t relative(const void *operand, uintptr_t end) {
    int32_t offset;
    memcpy(&offset, operand, sizeof offset);
    return end + (uintptr_t)(intptr_t)offset;
}

static uintptr_t pointer_at(int memory, uintptr_t address) {
    uintptr_t pointer = 0;
    return peek(memory, address, &pointer, sizeof pointer) ? pointer : 0;
}

// Where a PLT entry or a stub of hook_stubs.S leads, or 0 if the code is neither.
static uintptr_t past_stub(int memory, uintptr_t address) {
    uint8_t code[16] = {0};
    if (!peek(memory, address, code, sizeof code))
        return 0;
    size_t at = memcmp(code, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0; // endbr64
    at += code[at] == 0xf2;                                       // bnd
    if (memcmp(code + at, "\xff\x25", 2) == 0)                    // jmp *GOT
        return pointer_at(memory, relative(code + at + 2, address + at + 6));
    if (memcmp(code + at, "\x48\x83\x3d", 3) == 0) // cmpq $0, GOT
        return pointer_at(memory, relative(code + at + 3, address + at + 8));
    return 0;
}

// Returns the first byte of the call of `hook` that ends at `site`, or NULL if there is none.
static const uint8_t *find_call(int memory, const uint8_t *site, void (*hook)(void)) {
    bool is_direct = site[-5] == CALL || site[-5] == TEST_EAX;
    if (!is_direct && (site[-5] != THROUGH_GOT || (site[-6] != INDIRECT && site[-6] != COMPARE)))
        return NULL;
    uintptr_t target = relative(site - 4, (uintptr_t)site);
    target = is_direct ? target : pointer_at(memory, target);
    for (int stubs = 0; stubs < MAX_STUBS && target && target != (uintptr_t)hook; stubs++)
        target = past_stub(memory, target);
    return target == (uintptr_t)hook ? site - (is_direct ? 5 : 6) : NULL;
}

void patch_out(uintptr_t site, void (*hook)(void)) {
    int memory = kernel_open("/proc/self/mem", O_RDWR);
    if (memory < 0)
        return;
    const uint8_t *call = find_call(memory, (const uint8_t *)site, hook);
    if (call) {
        uint8_t harmless = site - (uintptr_t)call == 5 ? TEST_EAX : COMPARE;
        KERNEL(SYS_pwrite64, memory, &harmless, 1, call);
    }
    kernel_close(memory);
}

// Every byte is tried as the end of a call. That may find too many, but never too few.
bool calls_hook_once(struct code_range code, void (*hook)(void)) {
    int memory =
        code.end - code.start > MAX_SEARCHED_BYTES ? -1 : kernel_open("/proc/self/mem", O_RDONLY);
    if (memory < 0)
        return false;
    int count = 0;
    for (uintptr_t site = code.start + 6; site <= code.end && count < 2; site++)
        count += find_call(memory, (const uint8_t *)site, hook) != NULL;
    kernel_close(memory);
    return count == 1;
}

#else

void patch_out(uintptr_t site, void (*hook)(void)) {
    (void)site, (void)hook;
}

bool calls_hook_once(struct code_range code, void (*hook)(void)) {
    (void)code, (void)hook;
    return false;
}

#endif
