#include "libraw/os/kernel.h"

long kernel_call(long number, long a, long b, long c, long d, long e, long f) {
    return kernel_call_directly(number, (const long[6]){a, b, c, d, e, f});
}
