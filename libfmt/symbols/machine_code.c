#include "libfmt/symbols/machine_code.h"

#include <string.h>

struct code {
    const uint8_t *bytes;
    size_t size;
    uint64_t address;
    reference_visitor *visit;
    void *context;
};

static uint32_t word_at(const struct code *code, size_t at) {
    uint32_t word;
    memcpy(&word, code->bytes + at, sizeof word);
    return word;
}

static uint64_t sign_extended(uint64_t value, int bits) {
    return (uint64_t)((int64_t)(value << (64 - bits)) >> (64 - bits));
}

static void scan_x86(const struct code *code) {
    const uint32_t endbr64 = 0xfa1e0ff3;
    for (size_t at = 2; at + 4 <= code->size; at++) {
        uint8_t first = code->bytes[at - 2], last = code->bytes[at - 1];
        uint64_t relative = code->address + at + 4 + sign_extended(word_at(code, at), 32);
        if (first == 0xff && last == 0x25) { // jmp *slot(%rip)
            size_t start = at - 2;
            start -= start >= 1 && code->bytes[start - 1] == 0xf2; // bnd
            start -= start >= 4 && word_at(code, start - 4) == endbr64 ? 4 : 0;
            code->visit(code->context, code->address + start, relative);
        } else if (first == 0x8d && (last & 0xc7) == 0x05) { // lea place(%rip)
            code->visit(code->context, code->address + at - 2, relative);
        } else if (last == 0xe8 || last == 0xe9) { // call, jmp
            code->visit(code->context, code->address + at - 1, relative);
        } else if ((last & 0xf8) == 0xb8) { // mov $place
            code->visit(code->context, code->address + at - 1, word_at(code, at));
        }
    }
}

// An address is made in two steps: adrp puts its page in a register, and add has the rest.
static void scan_aarch64(const struct code *code) {
    const uint32_t bti_c = 0xd503245f;
    struct {
        uint64_t from, page;
    } registers[32] = {0};
    for (size_t at = 0; at + 4 <= code->size; at += 4) {
        uint32_t word = word_at(code, at), base = word >> 5 & 31, low = word >> 10 & 0xfff;
        uint64_t here = code->address + at;
        uint64_t offset = sign_extended((word >> 3 & 0x1ffffc) | (word >> 29 & 3), 21);
        if ((word & 0x9f000000) == 0x90000000) { // adrp
            registers[word & 31].from = at && word_at(code, at - 4) == bti_c ? here - 4 : here;
            registers[word & 31].page = (here & ~0xfffULL) + (offset << 12);
        } else if ((word & 0x9f000000) == 0x10000000) { // adr
            code->visit(code->context, here, here + offset);
        } else if ((word & 0x7c000000) == 0x14000000) { // b, bl
            code->visit(code->context, here, here + (sign_extended(word, 26) << 2));
        } else if ((word & 0xffc00000) == 0x91000000 && registers[base].from) { // add
            code->visit(code->context, registers[base].from, registers[base].page + low);
        }
    }
}

void machine_code_references(Elf *elf, const struct section *section, reference_visitor *visit,
                             void *context) {
    GElf_Ehdr file;
    if (!gelf_getehdr(elf, &file) || section->header.sh_type != SHT_PROGBITS ||
        !(section->header.sh_flags & SHF_EXECINSTR))
        return;
    const Elf_Data *data = elf_rawdata(section->handle, NULL);
    if (!data || !data->d_buf)
        return;
    struct code code = {data->d_buf, data->d_size, section->header.sh_addr, visit, context};
    if (file.e_machine == EM_X86_64)
        scan_x86(&code);
    else if (file.e_machine == EM_AARCH64)
        scan_aarch64(&code);
}
