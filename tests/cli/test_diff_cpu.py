"""`diff` of runs that were recorded with --cpu: waits and sampled functions have no calls."""
import pytest

PROGRAM = """
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
__attribute__((no_instrument_function, noinline)) void untraced(void) {
    for (clock_t end = clock() + CLOCKS_PER_SEC / 20; clock() < end;)
        for (volatile int i = 0; i < 100000; i++) {}
}
int main(int argc, char **argv) {
    for (int naps = atoi(argv[1]); naps; naps--)
        usleep(2000);
    untraced();
}
"""


@pytest.fixture(scope="module")
def runs(module_work):
    module_work.compile(module_work.write("program.c", PROGRAM))
    for name, naps, options in ("few", 2, ["--cpu"]), ("many", 100, ["--cpu"]), ("plain", 2, []):
        module_work.fprof("record", "-o", name, *options, "./program", naps)
    return module_work


def test_only_calls_are_counted_and_estimates_are_marked(runs):
    summary, _, *lines = runs.fprof(
        "diff", "few", "many", "--fail-if", "calls>0").stdout.splitlines()
    rows = {line.split()[-1]: line.split()[:-1] for line in lines}
    assert "calls 1 → 1" in summary and "~ is estimated from samples" in summary
    assert rows["[blocked]"][4:] == rows["untraced"][4:] == ["-", "-"]
    assert rows["[blocked]"][0][0] == "+" and rows["untraced"][0][0] == "~"
    runs.fprof("diff", "few", "many", "--fail-if", "calls>0 in untraced", status=1)


def test_self_times_with_and_without_it_are_not_alike(runs):
    assert "not comparable" in runs.fprof("diff", "plain", "few", "--fail-if", "calls>0").stderr
    done = runs.fprof("diff", "plain", "few", "--fail-if", "self>5%", status=1)
    assert "cannot judge self times" in done.stderr
