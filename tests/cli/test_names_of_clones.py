"""With gcc's hooks after inlining, the optimizer's copies of a function are that function."""
import re
from collections import Counter

import pytest

from support.callgrind import Callgrind
from support.workspace import ROOT


def record(work, *arguments, compiler="gcc", run=(), env=None):
    flags = work.fprof("flags", compiler).stdout.split()
    work.run(compiler, "-O2", *flags, *arguments, "-o", "program")
    work.fprof("record", "./program", *run, env=env)
    return work.run("nm", "program").stdout


# scale is copied for each constant, and the rare half of check is split off.
CLONED = """
#include <stdio.h>
volatile int sink;
struct pair { int first, second; };
static __attribute__((noinline)) void scale(int factor) {
    for (int i = 0; i < sink + 3; i++)
        sink = sink % 2 / factor;
}
static __attribute__((noinline)) void take(const struct pair *pair) { sink = pair->first; }
void check(int n) {
    if (__builtin_expect(n % 4, 1))
        return;
    printf("%d", n), printf("%d", sink), printf("%d", sink), printf("%d", sink);
    printf("%d", n), printf("%d", sink), printf("%d", sink), printf("%d", sink);
    printf("%d", n), printf("%d", sink), printf("%d", sink), printf("%d", sink);
}
void (*volatile pointer)(int) = check;
void elsewhere(int n) { check(n); }
void and_again(int n) { check(n + 1); }
int main(void) {
    for (int i = 0; i < 100; i++) {
        struct pair pair = {sink, i};
        scale(7), scale(9), take(&pair), pointer(i);
    }
}
"""


@pytest.mark.parametrize("compiler", ["gcc", "g++"])
@pytest.mark.parametrize("flags", [["-g"], ["-g0"], ["-g1"], ["-g", "-flto", "-rdynamic"]], ids=str)
def test_clones_share_their_function_s_row(work, compiler, flags):
    symbols = record(work, work.write("main.c", CLONED), "-fipa-cp-clone",
                     "--param=ipa-cp-eval-threshold=1", *flags, compiler=compiler)
    assert all(suffix in symbols for suffix in (".constprop.1", ".isra.0", ".part.0"))
    profile = work.profile()
    assert len(profile.functions) == 4
    assert profile.paths() == {"main": 1, "main;scale": 200, "main;take": 100, "main;check": 100}


def test_the_part_of_a_constructor_goes_with_it(work):
    source = CLONED.replace("void check(int n) {", "struct A { A(int); }; A::A(int n) {")
    source = source.replace("void (*volatile pointer)(int) = check;", "void pointer(int);")
    other = "struct A { A(int); }; void pointer(int n) { A a(n); }"
    symbols = record(work, "-g", work.write("main.cpp", source.replace("check(n", "A a(n")),
                     work.write("other.cpp", other), compiler="g++")
    assert "_ZN1AC2Ei.part.0" in symbols
    assert work.profile().function("A::A")["calls"] == 100


@pytest.mark.parametrize("debug", ["-g", "-g0"])
def test_the_clones_of_namesakes_stay_apart(work, debug):
    source = """extern volatile int sink;
        static __attribute__((noinline)) void take(const int *n) {{ sink = *n; }}
        void {0}(void) {{ for (int i = 0; i < {1}; i++) {{ int n = sink; take(&n); }} }}"""
    main = "volatile int sink; void a(void), b(void); int main(void) { a(); b(); }"
    symbols = record(work, debug, work.write("a.c", source.format("a", 10)),
                     work.write("b.c", source.format("b", 20)), work.write("main.c", main))
    assert symbols.count("take.isra.0") == 2
    assert sorted(function["calls"] for function in work.profile().named("take")) == [10, 20]


def test_functions_that_gcc_has_merged_show_both_names(work):
    body = "for (int i = 0; i < 9; i++) { " + "sink = sink * 3 + i; " * 20 + "}"
    record(work, "-fipa-icf", work.write("main.c", f"""
        volatile int sink;
        static void rare(void) {{ {body} }}
        static void often(void) {{ {body} }}
        int main(void) {{ rare(); often(); rare(); often(); often(); }}"""))
    assert work.profile().paths() == {"main": 1, "main;rare = often": 5}


REGIONS = {
    "g++": ("main.cpp", "app::solve", """
        volatile int sink;
        namespace app {
        __attribute__((noipa)) void solve(int n) { _Pragma("omp parallel") sink = n; }
        }
        int main() { app::solve(1); app::solve(2); }"""),
    "gfortran": ("main.f90", "app::solve", """
        module app
          integer, volatile :: sink
        contains
          subroutine solve(n)
            integer :: n
            !$omp parallel
            sink = n
            !$omp end parallel
          end subroutine
        end module
        use app
        call solve(1)
        call solve(2)
        end\n"""),
}


@pytest.mark.parametrize("compiler", REGIONS)
def test_a_region_is_one_of_its_function_on_every_thread(work, compiler):
    name, function, source = REGIONS[compiler]
    record(work, "-g", "-fopenmp", "-fno-inline", work.write(name, source), compiler=compiler,
           env={"OMP_NUM_THREADS": "3"})
    table = work.fprof("convert", "--to", "csv", "--columns", "name,calls").stdout.splitlines()
    assert {f'"{function}",2', f'"{function} [omp region 0]",6'} <= set(table)


@pytest.mark.large
def test_every_call_count_equals_valgrind_s(work):
    """valgrind runs the same program, in which the hooks then do nothing."""
    record(work, ROOT / "tests/bench/js.c", "/usr/share/duktape/duktape.c", "-I/usr/share/duktape",
           "-lm", run=["5"])
    work.run("valgrind", "--tool=callgrind", "--separate-recs=1", "--callgrind-out-file=theirs",
             "./program", "5")
    ours = work.profile()
    names, theirs, clones = set(ours.calls()), Counter(), 0
    for symbols, calls in Callgrind((work / "theirs").read_text()).calls.items():
        caller, callee = (symbol.split(".")[0] for symbol in symbols)
        # A function that goes on in its own part or cold section has not been called again.
        goes_on = caller == callee and re.search(r"\.(part|cold)", symbols[1]) and (
            ".part" not in symbols[0] or ".cold" in symbols[1])
        if names.issuperset((caller, callee)) and not goes_on:
            theirs[caller, callee] += calls
            clones += callee != symbols[1]
    assert sum(theirs.values()) > 1_000_000 and clones > 10
    assert ours.edges() == {("root", "main"): 1, **theirs}
