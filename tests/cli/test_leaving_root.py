"""Processes that give up root, or their view of the files, keep all their calls."""
import os

import pytest

from support.lodger import assert_whole, build_lodger  # noqa: F401
from support.workspace import FPROF

pytestmark = pytest.mark.skipif(os.geteuid() != 0, reason="only root can give itself up")

DROP, KILL = "drop=65534", "raise=9"
ways = pytest.mark.parametrize("leave", [[DROP], ["jail=jail"], ["jail=jail", DROP]], ids=" ".join)


def record(work, lodger, *arguments, options=()):
    (work / "jail").mkdir()
    done = work.run(FPROF, "record", *options, lodger, *arguments, umask=0o022)
    assert done.stderr == ""
    return done.stdout


@ways
@pytest.mark.parametrize("before", [[], ["work=0"], ["work=0", "close"]], ids=" ".join)
def test_a_worker_that_is_killed(work, lodger, before, leave):
    record(work, lodger, "work=1", "fork", *before, *leave, "work=100000", "thread=20", KILL,
           "parent", "reap")
    assert_whole(work, 100021)


@ways
def test_a_workers_own_child_that_is_killed(work, lodger, leave):
    record(work, lodger, "work=1", *leave, "fork", "work=100000", KILL, "parent", "reap")
    assert_whole(work, 100001)


@ways
def test_a_worker_under_keep_last(work, lodger, leave):
    record(work, lodger, "fork", *leave, "churn=3000000", "work=7", KILL, "parent", "reap",
           options=["--keep-last", "1M"])
    profile = work.profile()
    assert profile.calls()["leaf"] == 7 and "incomplete" not in profile.warnings


def test_no_descriptor_leads_out_of_a_jail(work, lodger):
    """The one step is to the folder around the workers' shelf, which only root may pass."""
    assert record(work, lodger, "work=1", "jail=jail", DROP, "climb") == "climbed 1\n"
