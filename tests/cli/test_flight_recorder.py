"""A server that is left recording: --snapshot-if, --keep-last and `fprof ctl`."""
import os
import shutil
import signal
from pathlib import Path

import pytest

from support.errand import SOURCES, calls_of_work, files_in, go_on, running, stop, wait_until
from support.workspace import FPROF, LINKED

RULE = ["--snapshot-if", "request>250ms"]


@pytest.fixture(scope="module")
def server(module_work):
    return module_work.compile(SOURCES / "stalling.c", "-pthread", *LINKED, output="server")


def ask(job, *lines):
    for line in lines:
        job.stdin.write(f"{line}\n")
        job.stdin.flush()
        assert job.stdout.readline() == "done\n"


def snapshots_in(work):
    return [name for name in files_in(work) if name.startswith("fprof.out.")
            and not name.endswith((".live", ".old"))]


@pytest.mark.parametrize("way", ["quiet", "busy", "thread", "child", "killed", "span"])
def test_stall_is_saved_whole_and_named_while_the_server_goes_on(work, server, way):
    shutil.copy(server, work / "server")
    with running(work, FPROF, "record", *RULE, "--keep-last", "60s", "./server") as job:
        ask(job, f"{way} 300")
        said = job.stderr.readline()
        assert "request took " in said and f"saved {work / 'fprof.out.snapshot-1'}" in said
        assert job.communicate() == ("", "")
    assert snapshots_in(work) == ["fprof.out.snapshot-1"]
    (work / "server").unlink()
    profile = work.profile("fprof.out.snapshot-1")
    assert profile.edges()["request", "cause"] == profile.calls()["request"] == 1
    assert profile.calls().get("leaf", 0) == (400000 if way == "busy" else 0)
    assert profile.function("cause")["total_ns"] > 0.29e9
    assert profile.warnings == ""


def test_quick_calls_save_nothing(work, server):
    done = work.fprof("record", "--snapshot-if", "request>60s", "--snapshot-if", "leaf>60s", server,
                      input="quiet 50\nbusy 0\nthread 0\n")
    assert (done.stderr, snapshots_in(work)) == ("", [])


def test_stall_that_ends_the_run(work, server):
    assert "saved" in work.fprof("record", *RULE, server, input="quiet 300\n").stderr
    assert work.profile("fprof.out.snapshot-1").calls()["cause"] == 1


def test_stall_while_the_recorder_was_stopped(work, server):
    with running(work, FPROF, "record", *RULE, server) as job:
        stop(job.pid)
        ask(job, "busy 300", "busy 300")
        job.send_signal(signal.SIGCONT)
        assert job.communicate()[1].count("saved") == 2


def test_threads_that_stall_together_share_a_snapshot(work, server):
    work.fprof("record", *RULE, server, input="together 300\n")
    assert 1 <= len(snapshots_in(work)) <= 2  # the recorder may look between their ends


def test_storm_is_limited_and_earlier_snapshots_stay(work, server):
    work.write("fprof.out.snapshot-1", "earlier")
    done = work.fprof("record", "--snapshot-if", "request>1ms", "--max-snapshots", "6", server,
                      input="quiet 2\n" * 50)
    assert snapshots_in(work) == [f"fprof.out.snapshot-{number}" for number in range(1, 8)]
    assert (work / "fprof.out.snapshot-1").read_text() == "earlier"
    assert done.stderr.count("saved") == 6 and done.stderr.count("no more will be taken") == 1


def test_snapshot_that_lacks_the_start_of_the_call_says_so(work, errand):
    done = work.fprof("record", "--keep-last", "1M", "--snapshot-if", "churn>1ms", errand,
                      "churn=6000000")
    assert "lacks its start" in done.stderr


def test_what_is_kept_has_its_names_and_its_skips(work, errand):
    shutil.copy(errand, work / "errand")
    done = work.fprof("record", "--keep-last", "1M", "--skip", "other", "./errand", "work=1",
                      "churn=8000000", "nap=1")
    assert done.stderr == "" and files_in(work) == ["errand", "fprof.out"]
    (work / "errand").unlink()
    profile = work.profile()
    assert set(profile.calls()) == {"main", "churn", "leaf", "nap"}
    assert [function["name"] for function in profile.document["skipped"]] == ["other"]


def test_recorder_lets_go_of_the_processes_that_have_ended(work, server):
    with running(work, FPROF, "record", "--snapshot-if", "request>60s", server) as job:
        ask(job, *["child 5", "killed 5"] * 50)
        maps = Path(f"/proc/{job.pid}/maps")
        wait_until(lambda: maps.read_text().count(".live/spool-") == 1)


def states_in(work, *dump):
    rows = [line.split() for line in work.fprof("ctl", "status", *dump).stdout.splitlines()[2:]]
    return {int(pid): state for pid, state, _ in rows}


def test_ctl_starts_and_stops_an_idle_process(work, recorder):
    steps = ["work=1", "ready", "wait", "work=10", "ready", "wait", "work=100"]
    with running(work, *recorder, *steps) as job:
        assert states_in(work) == {job.errand: "recording"}
        assert "stopped 1 process; 1 is idle" in work.fprof("ctl", "stop").stdout
        assert states_in(work, "fprof.out") == {job.errand: "paused"}
        go_on(job)
        job.stdout.readline()
        assert "started 1 process" in work.fprof("ctl", "start").stdout
        assert states_in(work) == {job.errand: "recording"}
        job.communicate("\n")
    assert work.profile().paths() == calls_of_work(101) | {"main;work": 2}


def test_ctl_reaches_every_process_and_those_that_come_later(work, errand):
    script = f"""exec 3<&0; {errand} work=1 ready wait work=10 <&3 &
        {errand} work=1 ready wait work=10; wait; {errand} work=100"""
    with running(work, FPROF, "record", "--paused", "sh", "-c", script) as job:
        other = int(job.stdout.readline())
        assert states_in(work) == {job.errand: "paused", other: "paused"}
        assert "started 2 processes" in work.fprof("ctl", "start").stdout
        job.communicate("")
    assert work.profile().calls()["leaf"] == 120


def test_ctl_snapshot_has_the_names_of_a_program_that_was_replaced(work, recorder):
    shutil.copy(recorder[-1], work / "app")
    with running(work, *recorder[:-1], "./app", "work=100000", "ready", "wait", "work=1") as job:
        (work / "app").unlink()
        assert "saved fprof.out.snapshot-1 (" in work.fprof("ctl", "snapshot").stdout
        assert "saved my copy (" in work.fprof("ctl", "snapshot", "-o", "my copy").stdout
        for name, cause in ("fprof.out", "itself"), ("missing/copy", "No such file"):
            assert cause in work.fprof("ctl", "snapshot", "-o", name, status=1).stderr
        job.communicate("\n")
    for name in "fprof.out.snapshot-1", "my copy":
        assert work.profile(name).paths() == calls_of_work(100000)


def test_ctl_needs_a_live_dump(work, errand):
    assert "fprof.out: No such file" in work.fprof("ctl", "stop", status=1).stderr
    work.fprof("record", errand, "work=1")
    assert "not live" in work.fprof("ctl", "stop", status=1).stderr
    with running(work, FPROF, "record", errand, "work=1", "ready", "wait") as job:
        os.killpg(job.pid, signal.SIGKILL)
        job.communicate()
    wait_until(lambda: "not live" in work.fprof("ctl", "status", status=None).stderr)


@pytest.mark.parametrize("words", [[], ["pause"], ["stop", "-o", "x"], ["snapshot", "-o", "-"]])
def test_ctl_wrong_usage(work, words):
    assert len(work.fprof("ctl", *words, status=2).stderr.splitlines()) == 1


def test_ctl_is_only_for_those_who_may_write_the_dump(work, errand):
    powerless = ["setpriv", "--bounding-set=-all"] if os.geteuid() == 0 else []
    with running(work, FPROF, "record", errand, "work=1", "ready", "wait") as job:
        (work / "fprof.out").chmod(0o444)
        for action in "status", "stop", "snapshot":
            done = work.run(*powerless, FPROF, "ctl", action, status=1)
            assert "Permission denied" in done.stderr
        (work / "fprof.out").chmod(0o644)
        assert states_in(work) == {job.errand: "recording"}


def test_says_when_a_paused_program_has_taken_the_toggle_signal(work, server):
    with running(work, FPROF, "record", "--paused", "--toggle-signal", "USR2", server) as job:
        ask(job, "quiet 0", f"take {int(signal.SIGUSR2)}")
        os.set_blocking(job.stderr.fileno(), False)
        said = []
        wait_until(lambda: ask(job, "quiet 0") or said.append(job.stderr.readline()) or said[-1])
        assert "toggle signal" in said[-1] and "fprof ctl" in said[-1]


def test_says_when_a_recording_program_has_taken_the_toggle_signal(work, server):
    options = ["record", "--toggle-signal", "USR2", server]
    assert work.fprof(*options, input="quiet 0\n").stderr == ""
    done = work.fprof(*options, input=f"take {int(signal.SIGUSR2)}\nquiet 0\n")
    assert "toggle signal" in done.stderr and "toggle signal" in work.profile().warnings


@pytest.mark.parametrize("ending, number", [
    ("abort();", signal.SIGABRT),
    ("signal(number, SIG_DFL), raise(number);", signal.SIGSEGV),
], ids=["aborts", "raises again"])
def test_the_calls_before_a_crash_handler_can_be_seen(work, ending, number):
    work.record(work.write("crash.c", f"""
        #include <signal.h>
        #include <stdlib.h>
        void log_line(void) {{}}
        void on_crash(int number) {{ for (int i = 0; i < 50000; i++) log_line(); {ending} }}
        void check(void) {{}}
        void parse(volatile int *nowhere) {{ check(); *nowhere = 1; }}
        int main(void) {{ signal(SIGSEGV, on_crash); parse(0); }}"""), status=128 + number)
    whole = work.fprof("replay", "--tail", "3").stdout
    assert "check" not in whole and "crash handler, --exclude" in whole
    calls, stack = work.fprof("replay", "--tail", "3", "--exclude", "on_crash").stdout.split(
        "ended in, innermost first:")
    assert calls.split()[-1] == "check" and stack.split() == ["parse", "main"]
