"""`record --cpu` against what the kernel's own clocks say. Root gets samples from the kernel's
code; for an ordinary user they are inferred."""
import pytest

from support.cpu import (BLOCKED, KERNEL, RUNNABLE, build_known, check_sums, clocks, parts,
                         workspace_of)

SCENES = "own_work in_libm in_kernel sleeps mixed brief_calls untraced_thread rivals".split()


@pytest.fixture(scope="module", params=["caller", "ordinary"])
def known(request):
    with workspace_of(request.param) as work:
        build_known(work)
        done = work.fprof("record", "--cpu", "--", "./program", *SCENES)
        assert done.stderr == ""
        work.measured, work.whole = clocks(done.stdout), work.profile()
        yield work


def check_part(known, caller, part):
    found, measured = parts(known.whole, caller), known.measured[caller]
    waiting_ns = found[BLOCKED] + found[RUNNABLE]
    running_ns = known.whole.function(caller)["total_ns"] - waiting_ns
    assert found[part] >= 0.9 * measured.cpu_ns
    assert found[part] == pytest.approx(running_ns, rel=0.1)
    assert running_ns == pytest.approx(measured.cpu_ns, rel=0.1)


@pytest.mark.parametrize("caller, part", [
    ("own_work", "self"), ("in_libm", "libm"), ("in_kernel", KERNEL)])
def test_work_is_where_it_was_done(known, caller, part):
    check_part(known, caller, part)


def test_sleep_is_blocked(known):
    found = parts(known.whole, "sleeps")
    assert found[BLOCKED] + found[RUNNABLE] == pytest.approx(
        known.measured["sleeps"].wall_ns, rel=0.01)
    assert found[BLOCKED] >= 0.99 * 210e6
    assert known.whole.paths()[f"main;sleeps;{BLOCKED}"] >= 3


@pytest.mark.parametrize("rival", ["first_rival", "second_rival"])
def test_two_threads_on_one_core_wait_for_each_other(known, rival):
    found, measured = parts(known.whole, rival), known.measured[rival]
    assert found["self"] == pytest.approx(measured.cpu_ns, rel=0.1)
    assert found[RUNNABLE] == pytest.approx(measured.wall_ns - measured.cpu_ns, rel=0.1)
    assert found[RUNNABLE] > 0.7 * measured.cpu_ns


def test_a_call_s_time_is_divided(known):
    found = parts(known.whole, "mixed")
    assert found["self"] == pytest.approx(known.measured["mixed"].cpu_ns, rel=0.1)
    assert found["without_hooks"] == pytest.approx(200e6, rel=0.1)
    function = known.whole.function("without_hooks")
    assert (function["kind"], function["calls"]) == ("sampled", 0)
    assert function["file"].endswith("known.c")


def test_calls_shorter_than_the_period_keep_their_own_samples(known):
    own, libm = parts(known.whole, "brief_own"), parts(known.whole, "brief_libm")
    for name, found, part in ("brief_own", own, "self"), ("brief_libm", libm, "libm"):
        running_ns = known.whole.function(name)["total_ns"] - found[RUNNABLE] - found[BLOCKED]
        assert found[part] == pytest.approx(running_ns, rel=0.1)
    assert own["libm"] == 0


def test_a_thread_with_no_hooks_is_under_the_root(known):
    helper = known.profile("--thread", "helper")
    assert helper.paths("total_ns")["without_hooks"] == pytest.approx(
        known.measured["without_hooks"].cpu_ns, rel=0.1)


def test_sums_hold_and_nothing_is_amiss(known):
    check_sums(known.whole)
    assert known.whole.warnings == ""


def test_on_cpu_is_the_cpu_time(known):
    profile = known.profile("--on-cpu")
    check_sums(profile)
    assert not profile.named(BLOCKED) and not profile.named(RUNNABLE)
    assert profile.function("sleeps")["total_ns"] < 10e6
    assert profile.function("first_rival")["total_ns"] == pytest.approx(200e6, rel=0.1)
