#include "libraw/runtime/syscalls/seccomp.h"

#include <linux/audit.h>
#include <linux/seccomp.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "libraw/os/kernel.h"

#ifdef __x86_64__
#define ARCHITECTURE AUDIT_ARCH_X86_64
#else
#define ARCHITECTURE AUDIT_ARCH_AARCH64
#endif

enum {
    LETTERS = 2 * sizeof(struct sock_filter),
    MAX_TEXT = 120 << 10, // the kernel passes no variable of more than 128 KB
};

// The filters are kept as the text that children get: each is its length and its instructions,
// all as words of LETTERS letters from a to p. A filter of length 0 allows nothing.
static struct {
    _Atomic size_t length;
    _Atomic bool has_inherited;
    char text[MAX_TEXT + LETTERS];
} filters;

static void put_word(char *text, uint64_t word) {
    for (int i = 0; i < LETTERS; i++)
        text[i] = (char)('a' + (word >> 4 * i & 15));
}

static uint64_t word_at(const char *text) {
    uint64_t word = 0;
    for (int i = 0; i < LETTERS; i++)
        word |= (uint64_t)((text[i] - 'a') & 15) << 4 * i;
    return word;
}

// This may run before gcc's hooks have saved the vector registers, so it calls no string function.
static void inherit(void) {
    if (filters.has_inherited || !environ || atomic_exchange(&filters.has_inherited, true))
        return;
    for (char **entry = environ; *entry; entry++) {
        const volatile char *at = *entry;
        const char *name = SECCOMP_VARIABLE "=";
        for (; *name && *name == *at; name++)
            at++;
        size_t length = 0;
        for (; !*name && at[length] && length < sizeof filters.text; length++)
            filters.text[length] = at[length];
        if (length)
            filters.length = length / LETTERS * LETTERS;
    }
}

static bool is_known(const char *text, size_t size, size_t length) {
    for (size_t at = 0; at + size <= length; at += (word_at(filters.text + at) + 1) * LETTERS)
        if (memcmp(filters.text + at, text, size) == 0)
            return true;
    return false;
}

void seccomp_add(const struct sock_fprog *filter) {
    static atomic_flag is_busy;
    inherit();
    while (atomic_flag_test_and_set(&is_busy)) {
    }
    size_t length = filters.length, count = filter ? filter->len : 0;
    if (length + (count + 1) * LETTERS > MAX_TEXT)
        count = 0;
    if (length <= MAX_TEXT) {
        char *text = filters.text + length;
        put_word(text, count);
        for (size_t i = 0; i < count; i++) {
            uint64_t word;
            memcpy(&word, &filter->filter[i], sizeof word);
            put_word(text + (i + 1) * LETTERS, word);
        }
        if (!is_known(text, (count + 1) * LETTERS, length)) // each thread may install the same one
            filters.length = length + (count + 1) * LETTERS;
    }
    atomic_flag_clear(&is_busy);
}

static uint32_t compute(unsigned operation, uint32_t a, uint32_t b) {
    switch (operation) {
    case BPF_ADD:
        return a + b;
    case BPF_SUB:
        return a - b;
    case BPF_MUL:
        return a * b;
    case BPF_DIV:
        return b ? a / b : 0;
    case BPF_OR:
        return a | b;
    case BPF_AND:
        return a & b;
    case BPF_XOR:
        return a ^ b;
    case BPF_LSH:
        return a << b % 32;
    case BPF_RSH:
        return a >> b % 32;
    default:
        return -a;
    }
}

static uint32_t jump_length(struct sock_filter step, uint32_t a, uint32_t b) {
    unsigned test = BPF_OP(step.code);
    bool holds = test == BPF_JEQ   ? a == b
                 : test == BPF_JGT ? a > b
                 : test == BPF_JGE ? a >= b
                                   : a & b;
    return test == BPF_JA ? step.k : holds ? step.jt : step.jf;
}

static uint32_t load(struct sock_filter step, const struct seccomp_data *call,
                     const uint32_t *memory) {
    uint32_t value = BPF_MODE(step.code) == BPF_LEN ? sizeof *call : step.k;
    if (BPF_MODE(step.code) == BPF_ABS && step.k <= sizeof *call - sizeof value)
        memcpy(&value, (const char *)call + step.k, sizeof value);
    return BPF_MODE(step.code) == BPF_MEM ? memory[step.k % BPF_MEMWORDS] : value;
}

// Classic BPF, as far as seccomp takes it. The instructions are `steps`, or else in `text`.
static uint32_t run(const struct sock_filter *steps, const char *text, uint64_t count, long number,
                    const long arguments[6]) {
    struct seccomp_data call = {.nr = (int)number, .arch = ARCHITECTURE};
    for (int i = 0; i < 6; i++)
        call.args[i] = (uint64_t)arguments[i];
    uint32_t a = 0, x = 0, memory[BPF_MEMWORDS] = {0};
    for (uint64_t at = 0; at < count; at++) {
        struct sock_filter step;
        if (steps)
            step = steps[at];
        else
            memcpy(&step, &(uint64_t){word_at(text + at * LETTERS)}, sizeof step);
        uint32_t operand = BPF_SRC(step.code) == BPF_X ? x : step.k;
        unsigned class = BPF_CLASS(step.code);
        if (class == BPF_LD || class == BPF_LDX)
            *(class == BPF_LD ? &a : &x) = load(step, &call, memory);
        else if (class == BPF_ST || class == BPF_STX)
            memory[step.k % BPF_MEMWORDS] = class == BPF_ST ? a : x;
        else if (class == BPF_ALU)
            a = compute(BPF_OP(step.code), a, operand);
        else if (class == BPF_JMP)
            at += jump_length(step, a, operand);
        else if (class == BPF_RET)
            return BPF_RVAL(step.code) == BPF_A ? a : step.k;
        else if (BPF_MISCOP(step.code) == BPF_TAX)
            x = a;
        else
            a = x;
    }
    return SECCOMP_RET_KILL;
}

static bool is_allowed(uint32_t result) {
    uint32_t action = result & ~SECCOMP_RET_DATA;
    return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG;
}

bool seccomp_filter_allows(const struct sock_fprog *filter, long number, const long arguments[6]) {
    return is_allowed(run(filter->filter, NULL, filter->len, number, arguments));
}

long seccomp_verdict(long number, const long arguments[6]) {
    inherit();
    for (size_t at = 0, length = filters.length, count; at < length; at += (count + 1) * LETTERS) {
        count = word_at(filters.text + at);
        if (count >= (length - at) / LETTERS)
            return -EPERM;
        uint32_t result = run(NULL, filters.text + at + LETTERS, count, number, arguments);
        if (!is_allowed(result))
            return result == (SECCOMP_RET_ERRNO | ENOSYS) ? -ENOSYS : -EPERM;
    }
    return 0;
}

long seccomp_call(long number, const long arguments[6]) {
    return seccomp_verdict(number, arguments) ?: kernel_call_directly(number, arguments);
}

const char *seccomp_text(size_t *length) {
    inherit();
    *length = filters.length;
    return filters.text;
}
