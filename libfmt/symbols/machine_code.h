// Finds the addresses that x86-64 and AArch64 code refers to, without a disassembler.
//
// On x86-64, other bytes may look like such an instruction. So the caller must only look for a few
// addresses that it knows, which chance will not produce.
#pragma once

#include "libfmt/symbols/sections.h"

// `from` is the instruction, or the landing pad for indirect jumps that stands right before it.
typedef void reference_visitor(void *context, uint64_t from, uint64_t to);

void machine_code_references(Elf *elf, const struct section *section, reference_visitor *visit,
                             void *context);
