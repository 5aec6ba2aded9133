"""Every program in cases/ behaves as it does untraced, and gives the profile that it states."""
import os
import sys
from contextlib import suppress

import pytest

from support.case import CASES, forbid_core_files, without_figures
from support.workspace import LIBDIR

BUILDS = [pytest.param(case, *build, id="-".join([case.name, build[0], build[1][1:]]))
          for case in CASES for build in case.builds()]
RACY = [case for case in CASES if case.name.startswith(("signal", "thread"))]
ROUNDS = int(os.environ.get("FPROF_TEST_ROUNDS", 2))


def record(work, case, *options, env=None, **tolerance):
    done = work.fprof("record", *options, "--", "./program", status=case.record_status, env=env,
                      preexec_fn=forbid_core_files)
    assert not (work / "fprof.out.live").exists()
    work.run("zstd", "-t", "fprof.out")
    case.check(work.profile(), done.stdout, **tolerance)
    return done


def run_without_record(work, case):
    env = {"LD_PRELOAD": str(LIBDIR / "libfprof.so.1"), "FPROF_OUT": str(work / "alone.out")}
    done = work.run("./program", status=case.status, env=env, preexec_fn=forbid_core_files)
    case.check(work.profile("alone.out"), done.stdout)
    return done


@pytest.mark.parametrize("case, compiler, level", BUILDS)
def test_case(work, case, compiler, level):
    case.build(work, compiler, level)
    untraced = work.run("./program", status=case.status, preexec_fn=forbid_core_files)
    alone = run_without_record(work, case)
    assert alone.stderr == untraced.stderr
    runs = [alone, record(work, case)]
    if (compiler, level) == case.builds()[-1]:
        runs.append(record(work, case, env={"FPROF_CLOCK_SOURCE": "monotonic"}))
        runs.append(record(work, case, "--clock", "sampled", tolerance=None))
    for traced in runs:
        assert without_figures(traced.stdout) == without_figures(untraced.stdout)


def test_times_on_the_sampled_clock(work):
    """A busy machine can starve the ticker for a whole call, but not in every run."""
    (case,) = [case for case in CASES if case.name == "times"]
    case.build(work, "gcc", "-O2")
    for _ in range(20):
        with suppress(AssertionError):
            record(work, case, "--clock", "sampled", tolerance=0.1)
            return
    record(work, case, "--clock", "sampled", tolerance=0.1)


@pytest.fixture
def busy_cores(work):
    spinners = [work.start(sys.executable, "-c", "while True: pass") for _ in range(2)]
    yield
    for spinner in spinners:
        spinner.kill()
        spinner.communicate()


@pytest.mark.parametrize("case", RACY, ids=lambda case: case.name)
def test_races_hold_on_busy_cores(work, case, busy_cores):
    """Set FPROF_TEST_ROUNDS for a longer run."""
    case.build(work, *case.builds()[-1])
    for _ in range(ROUNDS):
        record(work, case)
