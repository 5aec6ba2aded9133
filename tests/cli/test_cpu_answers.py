"""`record --cpu` against what the kernel's own clocks say. Root gets samples from the kernel's
code; for an ordinary user they are inferred."""
import pytest

from support.cpu import (BLOCKED, KERNEL, RUNNABLE, build_known, check_sums, clocks, parts,
                         workspace_of)
from support.freezes import retried_after_a_freeze

SCENES = "own_work in_libm in_kernel sleeps mixed brief_calls untraced_thread rivals".split()


@pytest.fixture(scope="module", params=["caller", "ordinary"])
def known(request):
    with workspace_of(request.param) as work:
        build_known(work)
        yield work


def record(known, *scenes):
    """Returns the profile, and what the program measured."""
    done = known.fprof("record", "--cpu", "--", "./program", *scenes)
    assert done.stderr == ""
    return known.profile(), clocks(done.stdout)


def running_ns(profile, caller):
    found = parts(profile, caller)
    return profile.function(caller)["total_ns"] - found[BLOCKED] - found[RUNNABLE]


@retried_after_a_freeze
@pytest.mark.parametrize("caller, part", [
    ("own_work", "self"), ("in_libm", "libm"), ("in_kernel", KERNEL)])
def test_work_is_where_it_was_done(known, caller, part):
    profile, measured = record(known, "own_work", "in_libm", "in_kernel")
    part_ns, cpu_ns = parts(profile, caller)[part], measured[caller].cpu_ns
    assert part_ns >= 0.9 * cpu_ns
    assert part_ns == pytest.approx(running_ns(profile, caller), rel=0.1)
    assert running_ns(profile, caller) == pytest.approx(cpu_ns, rel=0.1)


@retried_after_a_freeze
def test_sleep_is_blocked(known):
    profile, measured = record(known, "sleeps")
    found = parts(profile, "sleeps")
    assert found[BLOCKED] + found[RUNNABLE] == pytest.approx(measured["sleeps"].wall_ns, rel=0.01)
    assert found[BLOCKED] >= 0.99 * 210e6
    assert profile.paths()[f"main;sleeps;{BLOCKED}"] >= 3


@retried_after_a_freeze
def test_two_threads_on_one_core_wait_for_each_other(known):
    profile, measured = record(known, "rivals")
    for rival in "first_rival", "second_rival":
        found, (cpu_ns, wall_ns) = parts(profile, rival), measured[rival]
        assert found["self"] == pytest.approx(cpu_ns, rel=0.1)
        assert found[RUNNABLE] == pytest.approx(wall_ns - cpu_ns, rel=0.1)
        assert found[RUNNABLE] > 0.7 * cpu_ns


@retried_after_a_freeze
def test_a_call_s_time_is_divided(known):
    profile, measured = record(known, "mixed")
    found = parts(profile, "mixed")
    assert found["self"] == pytest.approx(measured["mixed"].cpu_ns, rel=0.1)
    assert found["without_hooks"] == pytest.approx(200e6, rel=0.1)
    function = profile.function("without_hooks")
    assert (function["kind"], function["calls"]) == ("sampled", 0)
    assert function["file"].endswith("known.c")


@retried_after_a_freeze
def test_calls_shorter_than_the_period_keep_their_own_samples(known):
    profile, _ = record(known, "brief_calls")
    for name, part in ("brief_own", "self"), ("brief_libm", "libm"):
        assert parts(profile, name)[part] == pytest.approx(running_ns(profile, name), rel=0.1)
    assert parts(profile, "brief_own")["libm"] == 0


@retried_after_a_freeze
def test_a_thread_with_no_hooks_is_under_the_root(known):
    _, measured = record(known, "untraced_thread")
    helper = known.profile("--thread", "helper")
    assert helper.paths("total_ns")["without_hooks"] == pytest.approx(
        measured["without_hooks"].cpu_ns, rel=0.1)


def test_sums_hold_and_nothing_is_amiss(known):
    profile, _ = record(known, *SCENES)
    check_sums(profile)
    assert profile.warnings == ""
    check_sums(known.profile("--on-cpu"))


@retried_after_a_freeze
def test_on_cpu_is_the_cpu_time(known):
    record(known, "sleeps", "rivals")
    profile = known.profile("--on-cpu")
    assert not profile.named(BLOCKED) and not profile.named(RUNNABLE)
    assert profile.function("sleeps")["total_ns"] < 10e6
    assert profile.function("first_rival")["total_ns"] == pytest.approx(200e6, rel=0.1)
