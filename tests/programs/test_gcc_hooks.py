"""gcc's hooks after inlining, in the builds and functions that the cases do not cover."""
import pytest

from support.workspace import LINKED

# Each function is called from one place, with a result that keeps the call from being dropped.
PLAIN = """
    #define KEPT __attribute__((noipa))
    KEPT int leaf(int n) { return n + 1; }
    KEPT int middle(int n) { return leaf(n); }
    static int inlined(int n) { return middle(n) + 1; }
    int main(void) {
        int n = 0;
        for (int i = 0; i < 100000; i++)
            n = inlined(n);
        return n != 200000;
    }
"""
PLAIN_PATHS = {"main": 1, "main;middle": 100000, "main;middle;leaf": 100000}

NESTED = """
    int main(int argc, char **argv) {
        int total = 0;
        __attribute__((noipa)) void add(int amount) { total += amount; }
        for (int i = 0; i < 100000; i++)
            add(argc);
        return total != 100000;
    }
"""

CONTAINED = """
    subroutine outer(n)
      integer :: n, total, i
      total = 0
      do i = 1, n
        call add(i)
      end do
      if (total /= 5050) stop 1
    contains
      subroutine add(amount)
        integer :: amount
        total = total + amount
      end subroutine
    end subroutine
    call outer(100)
    end
"""

NAKED = """
    __attribute__((naked, noipa)) void bare(void) { __asm__("ret"); }
    __attribute__((noipa)) void after(void) {}
    int main(void) {
        for (int i = 0; i < 10; i++) {
            bare();
            after();
        }
    }
"""


def build(work, name, text, *flags, output="program"):
    hooks = work.fprof("flags", "gcc").stdout.split()
    work.compile(work.write(name, text), "-O2", *hooks, *flags, instrument=False, output=output)


def recorded(work):
    work.fprof("record", "--", "./program")
    return work.profile()


@pytest.mark.parametrize("flags", [
    "", "-fcf-protection", "-no-pie -fno-pie", "-fno-plt", "-flto", "-fuse-ld=gold", "-fuse-ld=lld",
    "-fpatchable-function-entry=3", "-fno-asynchronous-unwind-tables",
    "-fno-asynchronous-unwind-tables -fcf-protection -fuse-ld=gold",
    "-fno-asynchronous-unwind-tables -no-pie -fno-pie"])
def test_builds(work, flags):
    build(work, "plain.c", PLAIN, *flags.split())
    profile = recorded(work)
    assert (profile.paths(), profile.warnings) == (PLAIN_PATHS, "")


def test_unrecorded_the_program_needs_and_writes_nothing(work):
    build(work, "plain.c", PLAIN)
    assert "fprof" not in work.run("ldd", "./program").stdout
    work.run("./program")
    assert sorted(path.name for path in work.path.iterdir()) == ["plain.c", "program"]


@pytest.mark.parametrize("flags", [[], ["-static", "-Wl,-u,__cyg_profile_func_enter"]])
def test_linked_runtime(work, flags):
    build(work, "plain.c", PLAIN, *flags, *LINKED)
    work.run("./program")
    assert work.profile().paths() == PLAIN_PATHS


def test_tail_calls_keep_exact_counts(work):
    build(work, "plain.c", PLAIN, "-foptimize-sibling-calls")
    profile = recorded(work)
    assert profile.calls() == {"main": 1, "middle": 100000, "leaf": 100000}
    assert profile.warnings == ""


@pytest.mark.parametrize("flags", [[], ["-fno-asynchronous-unwind-tables"]])
def test_nested_function(work, flags):
    build(work, "nested.c", NESTED, *flags)
    profile = recorded(work)
    assert (profile.paths(), profile.warnings) == ({"main": 1, "main;add": 100000}, "")


def test_contained_procedure(work):
    build(work, "contained.f90", CONTAINED, "-O0")
    profile = recorded(work)
    (path,) = [path for path, calls in profile.paths().items() if calls == 100]
    assert "outer" in path.split(";")[-2] and profile.warnings == ""


def test_a_naked_function_does_not_adopt_the_next_call(work):
    build(work, "naked.c", NAKED)
    assert recorded(work).paths() == {"main": 1, "main;bare": 10, "main;after": 10}


def test_both_kinds_of_hooks_in_one_program(work):
    build(work, "library.c", """
        #include <setjmp.h>
        __attribute__((noipa)) void relay(void (*callback)(int), int n) { callback(n); }
        __attribute__((noipa)) void bail(jmp_buf to) { longjmp(to, 1); }
    """, "-shared", "-fPIC", output="library.so")
    work.record(work.write("main.c", """
        #include <setjmp.h>
        void relay(void (*callback)(int), int n), bail(jmp_buf to);
        static jmp_buf landing;
        static void callback(int n) { if (n % 2) bail(landing); }
        int main(void) {
            for (volatile int i = 0; i < 10; i++)
                if (!setjmp(landing))
                    relay(callback, i);
        }
    """), "./library.so")
    profile = work.profile()
    assert profile.warnings == "" and profile.paths() == {
        "main": 1, "main;relay": 10, "main;relay;callback": 10, "main;relay;callback;bail": 5}
