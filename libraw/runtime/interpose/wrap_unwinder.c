// gcc runs the exit hooks while an exception unwinds, but clang does not. With both, a personality
// routine calls _Unwind_SetIP just before each landing pad.
#include <unwind.h>

#include "libraw/runtime/interpose/wrappers.h"

WRAP(_Unwind_SetIP);

#ifdef FPROF_STATIC
#define GET_CFA _Unwind_GetCFA
#else
FIND_REAL(_Unwind_GetCFA);
#define GET_CFA ((__typeof__(_Unwind_GetCFA) *)REAL(_Unwind_GetCFA))
#endif

EXPORT void __wrap__Unwind_SetIP(struct _Unwind_Context *context, uintptr_t address);
void __wrap__Unwind_SetIP(struct _Unwind_Context *context, uintptr_t address) {
    fprof_internal_unwind(GET_CFA(context));
    ((void (*)(struct _Unwind_Context *, uintptr_t))REAL(_Unwind_SetIP))(context, address);
}
