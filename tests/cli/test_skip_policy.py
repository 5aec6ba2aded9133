"""--max-overhead, --skip and --keep: what is dropped, and that the rest stays exact."""
import os
import signal

import pytest

from support import frames
from support.errand import SOURCES, go_on, running, stop, wait_until
from support.workspace import FPROF

ROUNDS = int(os.environ.get("FPROF_TEST_ROUNDS", 2))
HOT = SOURCES / "hot_and_kept.c"
BUDGET = ["--max-overhead", "5%", "--keep", "kept_*"]


def build(work, kind):
    compiler = "gcc" if kind == "plain" else kind
    flags = [] if kind == "plain" else work.fprof("flags", compiler).stdout.split()
    return work.compile(HOT, "-O2", "-pthread", *flags, compiler=compiler, output=kind,
                        instrument=kind == "plain")


@pytest.fixture(scope="module", params=["gcc", "clang", "plain"])
def any_build(module_work, request):
    return build(module_work, request.param)


@pytest.fixture(scope="module")
def hot(module_work):
    return build(module_work, "gcc")


def skipped(profile):
    return {function["name"] for function in profile.document["skipped"]}


def events_in(work, dump="fprof.out"):
    """How many were recorded, whether or not reports show them."""
    found = frames.split((work / dump).read_bytes())
    return sum(len(frames.take_frame(frame.body)[0]) // 2 for frame in found
               if frame.kind == frames.EVENTS)


def rounds_under(caller, count):
    return {f"{caller};kept_round": count, f"{caller};kept_round;kept_leaf": count}


START = {"main": 1, "main;tiny_rare": 500}
TREES = {
    "plain": {**START, **rounds_under("main", 5000)},
    "recursion": {**START, **rounds_under("main", 5000)},
    "threads": {**START, "kept_thread": 8, **rounds_under("kept_thread", 40000)},
}


@pytest.mark.parametrize("options", [BUDGET, ["--skip", "tiny_*", "--keep", "tiny_rare"]])
@pytest.mark.parametrize("scene", TREES)
def test_what_is_kept_is_exact_and_under_its_kept_caller(work, any_build, scene, options):
    assert work.fprof("record", *options, any_build, scene, 5000).stderr == ""
    assert work.profile().paths() == TREES[scene]
    assert events_in(work) < TREES[scene].get("kept_thread", 1) * 5000 * 4000 / 2


@pytest.mark.parametrize("options", [BUDGET, ["--skip", "tiny_*", "--keep", "tiny_rare"]])
def test_coroutine_that_is_suspended_inside_a_skipped_function(work, any_build, options):
    work.fprof("record", *options, any_build, "coroutine", 5000)
    profile = work.profile()
    assert skipped(profile) == {"tiny_pause", "tiny_middle", "tiny_leaf"}
    edges = profile.edges()
    assert edges["kept_coroutine", "kept_leaf"] == edges["kept_round", "kept_leaf"] == 5000
    assert edges["main", "kept_round"] == 5000 and profile.calls()["kept_coroutine"] == 1
    assert "repaired" not in profile.warnings


@pytest.mark.parametrize("round", range(ROUNDS))
def test_eight_threads_in_a_storm_of_signals(work, any_build, round):
    handled = int(work.fprof("record", *BUDGET, any_build, "storm", 1000).stdout)
    profile = work.profile()
    calls = profile.calls()
    assert calls.pop("kept_handler", 0) == handled > 0
    assert calls == {"main": 1, "tiny_rare": 500, "kept_thread": 8, "kept_round": 8000,
                     "kept_leaf": 8000}
    edges = profile.edges()
    assert edges["kept_thread", "kept_round"] == edges["kept_round", "kept_leaf"] == 8000
    assert all(caller != "kept_handler" or callee == "kept_handler" for caller, callee in edges)
    assert "repaired" not in profile.warnings and "lost" not in profile.warnings


@pytest.mark.parametrize("scene", ["mixed", "sleepers"])
def test_drops_only_as_many_as_needed_however_many_threads_are_idle(work, hot, scene):
    work.fprof("record", "--max-overhead", "5%", hot, scene, 5000)
    profile = work.profile()
    assert skipped(profile) == {"tiny_leaf"}
    assert profile.calls()["affordable"] == 5000


def test_generous_budget_drops_nothing(work, hot):
    work.fprof("record", "--max-overhead", "1000%", hot, "mixed", 1000)
    assert work.profile().calls()["tiny_leaf"] == 1000000


def test_bursts_that_the_run_can_afford_drop_nothing(work, hot):
    work.fprof("record", "--max-overhead", "5%", hot, "bursts", 5)
    assert work.profile().calls()["tiny_leaf"] == 5 * 35000


def test_kept_function_that_overspends_does_not_cost_the_others(work, hot):
    work.fprof("record", "--max-overhead", "5%", "--keep", "tiny_leaf", hot, "mixed", 3000)
    assert work.profile().calls() == {"main": 1, "tiny_rare": 500, "affordable": 3000,
                                      "tiny_leaf": 3000000}


def test_processes_too_short_to_fill_a_block_add_up(work, hot):
    work.fprof("record", *BUDGET, hot, "children", 100)
    profile = work.profile()
    assert skipped(profile) == {"tiny_middle", "tiny_leaf"}
    assert profile.calls()["kept_round"] == profile.calls()["kept_leaf"] == 1000


def play(job):
    go_on(job)
    assert job.stdout.readline() == "done\n"


def has_skipped_both(work):
    done = work.fprof("info", status=None)
    return "tiny_middle" in done.stdout and "tiny_leaf" in done.stdout


def test_frames_that_threads_wrote_themselves_count(work, hot):
    with running(work, FPROF, "record", *BUDGET, hot, "on_demand", 500) as job:
        stop(job.pid)
        play(job)
        job.send_signal(signal.SIGCONT)
        wait_until(lambda: has_skipped_both(work))


def test_works_while_paused(work, hot):
    with running(work, FPROF, "record", "--paused", *BUDGET, hot, "on_demand", 500) as job:
        wait_until(lambda: play(job) or has_skipped_both(work))
        play(job)
        work.fprof("ctl", "start")
        play(job)
        job.communicate()
    assert work.profile().calls()["kept_round"] == 500
    assert events_in(work) < 500 * 20


def test_later_program_starts_with_what_is_skipped(work, hot):
    script = f"{hot} plain 2000; fprof ctl snapshot -o first; {hot} plain 20000"
    work.fprof("record", *BUDGET, "sh", "-c", script)
    assert events_in(work) - events_in(work, "first") < 20000 * 4000 / 4
    assert work.profile().calls()["kept_round"] == 22000


def test_skip_reaches_plugins_clones_and_the_shortest_children(work):
    plugin = """
        volatile int sink;
        __attribute__((noipa)) void kept(void) { sink++; }
        static __attribute__((noinline)) void helper(int n) { while (n--) kept(); sink++; }
        void tick(void) { helper(2); helper(2); sink++; }"""
    flags = ["-O3", *work.fprof("flags", "gcc").stdout.split()]
    work.compile(work.write("plugin.c", plugin), *flags, "-shared", "-fPIC", output="plugin.so",
                 instrument=False)
    assert "helper.constprop" in work.run("nm", "plugin.so").stdout
    host = work.write("host.c", """
        #include <dlfcn.h>
        int main(void) { ((void (*)(void))dlsym(dlopen("./plugin.so", RTLD_NOW), "tick"))(); }""")
    work.compile(host, "-ldl")
    done = work.fprof("record", "--skip", "helper", "sh", "-c", "./program; ./program")
    assert done.stderr == ""
    profile = work.profile()
    assert profile.paths() == {"main": 2, "main;tick": 2, "main;tick;kept": 8}
    assert skipped(profile) == {"helper"}


def test_pattern_that_matches_nothing_is_said(work, hot):
    done = work.fprof("record", "--skip", "tiny_laef", "--keep", "main", "--keep", "nothing",
                      hot, "plain", 1)
    assert [line.split("warning: ")[1].split(" matches nothing")[0]
            for line in done.stderr.splitlines()] == ["--skip 'tiny_laef'", "--keep 'nothing'"]


def test_function_that_is_watched_is_kept(work, hot):
    work.fprof("record", "--skip", "tiny_*", "--snapshot-if", "tiny_middle>100s", hot, "plain", 50)
    assert skipped(work.profile()) == {"tiny_leaf", "tiny_rare"}
