// Arguments and results travel in every kind of register, past hooks that take the slow path: at
// first calls, and whenever a ring is full.
// calls: integers 100000
// calls: vectors 100000
// calls: extended 100000
#include <complex.h>

#include "case.h"

#define OPAQUE __attribute__((noinline, noclone))
#ifdef __clang__
#undef OPAQUE
#define OPAQUE NOINLINE
#endif
#ifdef __x86_64__
#define WIDE __attribute__((target("avx")))
#else
#define WIDE
#endif

typedef double vector __attribute__((vector_size(32)));

struct pair {
    long first, second;
};

OPAQUE struct pair integers(long a, long b, long c, long d, long e, long f) {
    return (struct pair){a + 2 * b + 4 * c, d + 2 * e + 4 * f};
}

WIDE OPAQUE vector vectors(vector a, vector b, vector c, vector d, vector e, vector f, vector g,
                           vector h) {
    return a + b + c + d + e + f + g + h;
}

OPAQUE long double complex extended(long double x) {
    return x + 2 * x * I;
}

WIDE int main(void) {
    for (long i = 0; i < MANY; i++) {
        struct pair sums = integers(i, 1, 2, -i, 3, 4);
        CHECK(sums.first == i + 10 && sums.second == 22 - i);
        vector v = {1, 2, 3, (double)i};
        vector sum = vectors(v, 2 * v, 3 * v, 4 * v, 5 * v, 6 * v, 7 * v, 8 * v);
        CHECK(sum[0] == 36 && sum[2] == 108 && sum[3] == 36 * (double)i);
        long double complex z = extended(i);
        CHECK(creall(z) == i && cimagl(z) == 2 * i);
    }
    return 0;
}
