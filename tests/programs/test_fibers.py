"""What the cases cannot state about fibers: libraries, times and memory."""
import pytest

from support.case import FOLDER
from support.workspace import LINKED

BOOST = """
    #include <boost/fiber/all.hpp>
    #include <unistd.h>
    #define KEPT __attribute__((noipa))
    KEPT void light() { for (int i = 0; i < 20; i++) boost::this_fiber::yield(); }
    KEPT void heavy() { for (int i = 0; i < 20; i++) { usleep(5000); boost::this_fiber::yield(); } }
    int main() {
        boost::fibers::fiber a(light), b(heavy);
        a.join();
        b.join();
    }
"""

# No hook runs between the switches, so only the call of the API can tell whose time it is.
HOME_MADE = """
    #include <fprof.h>
    #include "fiber.h"
    static void *in_main, *in_heavy;
    UNTRACED static void go(void **from, void *to) {
        ANNOUNCE(to);
        switch_fiber(from, to);
    }
    static void heavy(void) {
        for (;;) {
            usleep(5000);
            step();
            go(&in_heavy, in_main);
        }
    }
    static void light(void) {
        REPEAT(20) {
            go(&in_main, in_heavy);
            step();
        }
    }
    int main(void) {
        static _Alignas(16) char stack[1 << 16];
        in_heavy = make_fiber(heavy, stack, sizeof stack);
        light();
    }
"""

ABANDONING = """
    #include <sys/resource.h>
    #include "context.h"
    static ucontext_t scheduler, context;
    static void descend(int depth) {
        if (depth)
            descend(depth - 1);
        else
            swapcontext(&context, &scheduler);
    }
    static void body(void) { descend(100); }
    int main(int argc, char **argv) {
        static char stack[STACK_BYTES];
        REPEAT(atoi(argv[1])) {
            make_coroutine(&context, body, stack, NULL);
            swapcontext(&scheduler, &context);
        }
        FILE *status = fopen("/proc/self/status", "r");
        for (char line[200]; fgets(line, sizeof line, status);)
            fputs(line, stdout);
    }
"""

SLEPT_NS = 20 * 5_000_000


def assert_the_sleep_is_heavys(profile):
    assert profile.function("heavy")["total_ns"] >= SLEPT_NS * 0.99
    assert profile.function("light")["total_ns"] < SLEPT_NS / 2
    assert profile.warnings == ""


@pytest.mark.large
@pytest.mark.parametrize("hooks", ["functions", "gcc"])
def test_boost_fibers_have_their_own_times(work, hooks):
    flags = work.fprof("flags", "g++").stdout.split() if hooks == "gcc" else [
        "-finstrument-functions", "-finstrument-functions-exclude-file-list=/c++/,/boost/"]
    work.compile(work.write("fibers.cpp", BOOST), "-O1", *flags, "-lboost_fiber", "-lboost_context",
                 instrument=False)
    work.fprof("record", "--", "./program")
    profile = work.profile()
    assert_the_sleep_is_heavys(profile)
    assert not [path for path in profile.paths() if "heavy" in path and "light" in path]


def record_home_made(work, announce):
    work.record(work.write("fibers.c", HOME_MADE), f"-I{FOLDER}", f"-DANNOUNCE={announce}", *LINKED)
    profile = work.profile()
    assert profile.paths() == {"main": 1, "main;light": 1, "main;light;step": 20, "heavy": 1,
                               "heavy;step": 20}
    return profile


def test_announced_switches_give_true_times(work):
    assert_the_sleep_is_heavys(record_home_made(work, "fprof_switch_stack"))


def test_time_that_may_be_another_fibers_is_mentioned(work):
    assert "fprof_switch_stack" in record_home_made(work, "(void)").warnings


def test_abandoned_coroutines_cost_no_memory(work):
    work.compile(work.write("abandon.c", ABANDONING), f"-I{FOLDER}")

    def private_kb(count):
        status = work.fprof("record", "--", "./program", count).stdout
        return int(status.split("RssAnon:")[1].split()[0])

    # Kept, their calls would take 2 KB each.
    assert private_kb(20000) < private_kb(1000) + 4000
    assert work.profile().calls()["descend"] == 101 * 1000
