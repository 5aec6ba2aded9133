"""What reports subtract for each hook is what a hook costs, as the program itself can measure."""

ROUNDS, CALLS, SPACED_CALLS = 2000, 500, 100

PROGRAM = f"""
#include <stdio.h>
#include <time.h>
#define UNTRACED __attribute__((noinline, no_instrument_function))

UNTRACED static long now_ns(void) {{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000L + now.tv_nsec;
}}
UNTRACED static void spin(void) {{ for (long end = now_ns() + 5000; now_ns() < end;) {{}} }}
UNTRACED static void without_hooks(void) {{ __asm__ volatile(""); }}
__attribute__((noinline)) static void with_hooks(void) {{ __asm__ volatile(""); }}

// Whatever else runs on the machine only adds time, so the best round is the true one.
UNTRACED static long best_round_ns(void (*volatile function)(void)) {{
    long best = 1L << 60;
    for (int round = 0; round < {ROUNDS}; round++) {{
        long start = now_ns();
        for (int i = 0; i < {CALLS}; i++)
            function();
        long ns = now_ns() - start;
        best = ns < best ? ns : best;
    }}
    return best;
}}

// Its hooks are far apart, so the whole cost of each is subtracted, however large that is.
static void spaced(void) {{ spin(); }}

int main(void) {{
    printf("%ld", best_round_ns(with_hooks) - best_round_ns(without_hooks));
    for (int i = 0; i < {SPACED_CALLS}; i++)
        spin(), spaced();
}}
"""


def test_the_cost_that_is_subtracted_is_the_true_one(work):
    """The machine has slow spells of a second or so. The best of many runs lies outside them, and
    the margin still catches a cost that is doubled, halved or in the wrong unit."""
    work.compile(work.write("program.c", PROGRAM), "-O2")
    true_ns, subtracted_ns = [], []
    for _ in range(50):
        true_ns.append(int(work.fprof("record", "./program").stdout) / (2 * CALLS))
        raw, net = (work.profile(*options).function("spaced") for options in (["--raw-times"], []))
        # From entry to exit lies the end of one hook and the start of another.
        subtracted_ns.append((raw["self_ns"] - net["self_ns"]) / SPACED_CALLS)
    assert 0.6 < min(subtracted_ns) / min(true_ns) < 1.7
