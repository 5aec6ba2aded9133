"""Reports cut a trace into portions for the cores, and seek in it. Neither may change a figure."""
import os

import pytest

from support import hooked, reports
from support.workspace import FPROF

# Calls and a span stay open across every cut, and pauses suspend them.
STEPS = ["m[g", (300_000, "fh..h[f.]."), "-+h", (200_000, "fg.p..[g]."), ".-+T",
         (200_000, "hfg..."), ".]."]


@pytest.fixture(scope="module")
def long(module_work):
    assert len(os.sched_getaffinity(0)) > 1, "this test needs two cores"
    return hooked.record(module_work, *STEPS)


def on_one_core(work, *arguments):
    return work.run("taskset", "-c", min(os.sched_getaffinity(0)), FPROF, *arguments)


@pytest.mark.parametrize("options", [
    "", "--raw-times", "--hide m --hide g", "--focus h --exclude g", "--drop g", "--time {middle}",
    "--time {middle} --hide m --drop f"])
def test_one_core_gives_what_several_give(long, options):
    end_ns = max(call.end_ns for call in reports.slices(long, "--min-duration", "5ms", "--hide",
                                                        "span"))
    options = options.format(middle=f"{end_ns // 20}ns..{end_ns - end_ns // 20}ns").split()
    for output in ["json"], ["csv", "--columns", "self,calls,avg,min,max,p50,p99,when,thread"]:
        command = "convert", "--to", *output, *options
        one, several = on_one_core(long, *command), long.fprof(*command)
        assert (several.stdout, several.stderr) == (one.stdout, one.stderr)


def test_counts_and_the_longest_call_survive_the_cuts(long):
    profile = long.profile()
    assert profile.calls() == {"m": 1, "f": 1_200_000, "g": 800_001, "h": 1_000_001,
                               "span": 500_001}
    m = profile.function("m")
    assert m["min_ns"] == m["max_ns"] == m["total_ns"]


@pytest.mark.parametrize("options", [[], ["--focus", "h"], ["--exclude", "h"], ["--hide", "f"]])
def test_a_tail_is_the_end_of_the_whole_replay(work, options):
    hooked.record(work, "mg", (3, "f."), (60_000, "hf.."), "..")
    whole = reports.replay(work, *options)
    tail = reports.replay(work, "--tail", "5", *options)
    assert tail == whole[len(whole) - len(tail):]
    assert sum("}" not in line for line in tail) == min(5, sum("}" not in line for line in whole))
