"""--keep-last, and snapshots from inside the program. FPROF_TEST_ROUNDS=200 kills more often."""
import os
import random
import signal
import struct
import time

import pytest

from support import frames
from support.errand import files_in, go_on, running, spools_in, state_of, wait_until
from support.lodger import assert_whole, build_lodger, bytes_on_disk, choose_way  # noqa: F401
from support.workspace import FPROF

ROUNDS = int(os.environ.get("FPROF_TEST_ROUNDS", 3))
SIZE = 1 << 20
KEEP = {"FPROF_KEEP_LAST": "1M"}
CHURN = 20_000_000  # at a bit each, 2.5 MB


def assert_only_dropped(profile):
    for word in "damaged", "incomplete", "lost", "missing":
        assert word not in profile.warnings
    assert "[lost]" not in profile.calls()


def test_short_run_is_whole(work, lodging):
    work.run(*lodging, "work=200000", env=KEEP)
    assert_whole(work, 200000)


def test_newest_calls_are_kept_within_the_size(work, lodging):
    with running(work, *lodging, "ready", "early", "sleeper=100000", f"churn={CHURN}", "work=7",
                 env=KEEP) as job:
        most = 0
        while job.poll() is None:
            most = max(most, bytes_on_disk(work))
            time.sleep(0.002)
        assert (job.returncode, job.stderr.read()) == (0, "")
    assert most <= 2 * SIZE and files_in(work) == ["fprof.out"]
    data = (work / "fprof.out").read_bytes()
    assert SIZE / 2 < len(data) <= 2 * SIZE
    assert frames.DROPPED in {frame.kind for frame in frames.split(data)}
    profile = work.profile()
    assert_only_dropped(profile)
    assert "early" not in profile.calls() and profile.paths()["main;work;leaf"] == 7
    assert profile.paths()["main"] == 0 and profile.function("main")["total_ns"] > 0
    assert profile.function("doze")["total_ns"] > 0 and "sleeper;doze" in profile.paths()


def test_option_keeps_the_names(work, lodger):
    (work / "app").write_bytes(lodger.read_bytes())
    (work / "app").chmod(0o755)
    work.fprof("record", "--keep-last", "1M", "./app", f"churn={CHURN}", "work=7", "raise=11",
               status=128 + signal.SIGSEGV)
    (work / "app").unlink()
    assert files_in(work) == ["fprof.out"] and (work / "fprof.out").stat().st_size <= 2 * SIZE
    assert work.profile().paths()["main;work;leaf"] == 7


def test_max_size_makes_the_size_smaller(work, lodging):
    done = work.run(*lodging, f"churn={CHURN // 2}", "work=7",
                    env={"FPROF_KEEP_LAST": "1h", "FPROF_MAX_SIZE": "1M"})
    assert done.stderr == "" and bytes_on_disk(work) <= SIZE
    assert work.profile().calls()["leaf"] == 7


def test_duration(work, lodging):
    """Each churn fills a frame. What is older than the duration goes, and what is newer stays."""
    old = ["early", "churn=100000", "nap=200", "churn=200000", "nap=2500"]
    work.run(*lodging, *old, "churn=200000", "work=70000", "nap=300", "churn=200000",
             env={"FPROF_KEEP_LAST": "2s"})
    profile = work.profile()
    assert_only_dropped(profile)
    assert "early" not in profile.calls() and profile.calls()["leaf"] == 70000


def test_workers_that_come_and_go_leave_nothing_behind(work, lodging):
    """They come in waves, since on a busy machine `record` would fall behind a steady storm."""
    waves = 10
    with running(work, *lodging, "ready", *waves * ["brood=100", "ready", "wait"], "work=7",
                 env=KEEP) as job:
        for _ in range(waves):
            job.stdout.readline()
            # The parent's spool stays, and with no `record` those of the last workers.
            wait_until(lambda: len(spools_in(work)) <= 3)
            assert bytes_on_disk(work) <= 2 * SIZE and (work / "fprof.out").stat().st_size < 4096
            go_on(job)
        assert job.wait() == 0
    profile = work.profile()
    assert_only_dropped(profile)
    assert profile.calls()["leaf"] == 7 and 10 < profile.calls()["churn"] < 1000


def test_programs_that_follow_one_another_after_record_was_killed(work, lodger):
    script = f"echo $$; read _; for i in 1 2 3 4 5 6; do {lodger} churn=3000000 work=$i; done"
    with running(work, FPROF, "record", "--keep-last", "1M", "sh", "-c", script) as job:
        job.kill()
        assert job.communicate("\n") == ("", "")
    assert bytes_on_disk(work) <= 2 * SIZE
    assert work.profile().calls()["leaf"] >= 6


def test_daemon_leaves_an_ordinary_dump(work, lodging):
    done = work.run(*lodging, "fork", "nap=200", f"churn={CHURN}", "work=7", "parent", env=KEEP)
    assert "cannot" not in done.stderr
    assert files_in(work) == ["fprof.out"] and bytes_on_disk(work) <= 2 * SIZE
    assert work.profile().calls()["leaf"] == 7


def test_program_with_no_descriptor_left_goes_on_recording(work, lodger):
    script = f"ulimit -n 64; exec {lodger} exhaust churn=3000000 work=7"
    assert work.run("sh", "-c", script, env=KEEP).stderr == ""
    assert work.profile().calls()["leaf"] == 7


@pytest.mark.parametrize("victims", ["linked program", "program", "record", "both"])
def test_kill_at_random_moments(work, lodger, victims):
    way = [] if victims == "linked program" else [FPROF, "record"]
    choose = random.Random(victims)
    for _ in range(ROUNDS):
        (work / "round").write_bytes(bytes(8))
        with running(work, *way, lodger, "fork", f"churn={10**12}", "parent", "ready", "rounds",
                     env=KEEP) as job:
            wait_until(lambda: any((work / "round").read_bytes()))
            with open(f"/proc/{job.errand}/task/{job.errand}/children") as children:
                processes = [job.errand, int(children.read())]
            time.sleep(choose.uniform(0, 0.2))
            if victims in ("record", "both"):
                job.kill()
            if victims == "record":
                time.sleep(choose.uniform(0, 0.1))
            # The other process could push the last round out of what is kept.
            for pid in reversed(processes):
                os.kill(pid, signal.SIGKILL)
                wait_until(lambda: state_of(pid) == "Z")
            job.wait()
        (last,) = struct.unpack("<q", (work / "round").read_bytes())
        tail = "replay", "--thread", job.errand, "--tail", 900
        assert f"round {last}." in work.fprof(*tail).stdout
        warnings = work.profile().warnings
        assert "damaged" not in warnings and "lost" not in warnings
        assert bytes_on_disk(work) <= 2 * SIZE
        assert victims != "program" or not (work / "fprof.out.live").exists()
    work.run(lodger)
    work.run("zstd", "-tq", "fprof.out.old")
    assert f"round {last}." in work.fprof(*tail, "fprof.out.old").stdout


@pytest.mark.parametrize("churn", [0, CHURN])
def test_snapshot_has_the_moment_of_the_call(work, lodging, churn):
    done = work.run(*lodging, "sleeper=0", f"churn={churn}", "work=7", "snapshot=saved", "reap",
                    "work=100", "early", f"churn={churn}", env=KEEP)
    assert (done.stdout, done.stderr) == ("snapshot 1\nreaped 0\n", "")
    assert files_in(work) == ["fprof.out", "saved"]
    work.run("zstd", "-tq", "saved")
    profile = work.profile("saved")
    assert_only_dropped(profile)
    assert profile.calls()["leaf"] == 7 and "early" not in profile.calls()
    assert "sleeper;doze" in profile.paths()


@pytest.mark.parametrize("ending", ["raise=9", "exec"])
def test_snapshot_outlives_the_program(work, lodger, ending):
    work.run(lodger, f"churn={CHURN}", "work=7", "snapshot=saved", ending, status=None)
    wait_until((work / "saved").exists)
    calls = work.profile("saved").calls()
    assert (calls["leaf"], calls["heads"] + calls["tails"]) == (7, CHURN)


@pytest.mark.parametrize("target, cause", [
    ("missing/saved", "No such file"), (".", "Is a directory"), ("pipe", "not a file"),
    ("fprof.out", "still writing"), ("%z", "%p")])
def test_snapshot_that_cannot_be_saved(work, lodger, target, cause):
    os.mkfifo(work / "pipe")
    done = work.run(lodger, "work=1", f"snapshot={target}", "work=1")
    assert done.stdout == "snapshot 0\n" and target in done.stderr and cause in done.stderr
    assert files_in(work) == ["fprof.out", "pipe"]
    assert_whole(work, 2)
