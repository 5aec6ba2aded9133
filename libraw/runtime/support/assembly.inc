// What every .S file starts with.

// Without this note, the program's stack would become executable.
    .section .note.GNU-stack, "", %progbits

// Without this note, the program would lose its marks for Intel's CET. They promise that each
// function starts with endbr64, and returns only to the address that its caller pushed. A file that
// cannot promise the second defines BREAKS_SHADOW_STACK before it includes this one.
#ifdef __x86_64__
    .section .note.gnu.property, "a"
    .p2align 3
    .long 4, 16, 5 // the sizes of the name and the content; NT_GNU_PROPERTY_TYPE_0
    .asciz "GNU"
    .long 0xc0000002, 4 // GNU_PROPERTY_X86_FEATURE_1_AND, and its size
#ifdef BREAKS_SHADOW_STACK
    .long 1, 0 // IBT
#else
    .long 3, 0 // IBT and SHSTK
#endif
#endif

    .text

.macro begin_function name
    .p2align 4
    .globl \name
    .type \name, %function
\name:
    .cfi_startproc
#ifdef __x86_64__
    endbr64
#endif
.endm

.macro end_function name
    .cfi_endproc
    .size \name, . - \name
.endm

// Ends __wrap_NAME, and in the shared library gives it the name of the function that it wraps.
.macro end_wrapper name
    end_function __wrap_\name
#ifndef FPROF_STATIC
    .globl \name
    .set \name, __wrap_\name
#endif
.endm
