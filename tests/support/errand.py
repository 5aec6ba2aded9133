"""Fixtures and helpers around errand.c, the program that tests of recording steer."""
import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from support.workspace import ROOT

SOURCES = ROOT / "tests/programs/recording"
ERRAND = SOURCES / "errand.c"


def calls_of_work(leaves, runs=1):
    return {"main": runs, "main;work": runs, "main;work;leaf": leaves}


def files_in(work):
    return sorted(path.name for path in work.path.iterdir())


def spools_in(work):
    return list((work / "fprof.out.live").glob("spool-*"))


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


def state_of(pid):
    """The letter that ps shows; Z also for a process that is gone."""
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0]
    except (FileNotFoundError, ProcessLookupError):
        return "Z"


def stop(pid):
    os.kill(pid, signal.SIGSTOP)
    wait_until(lambda: state_of(pid) == "T")


def children_of(pid):
    """{name: pid}"""
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return {Path(f"/proc/{child}/comm").read_text().strip(): int(child) for child in children}


def default_signals():
    """A shell starts a background job, such as these tests may be, with some signals ignored."""
    for number in signal.SIGINT, signal.SIGQUIT, signal.SIGHUP, signal.SIGTSTP:
        signal.signal(number, signal.SIG_DFL)


@contextmanager
def running(work, *command, **options):
    """Starts a command in a process group of its own, and waits for the errand's `ready`."""
    options = {"start_new_session": True, "preexec_fn": default_signals, **options}
    with work.start(*command, stdin=subprocess.PIPE, **options) as job:
        try:
            job.errand = int(job.stdout.readline())
            yield job
        finally:
            with suppress(ProcessLookupError):
                os.killpg(job.pid, signal.SIGKILL)


def go_on(job):
    """Ends one `wait` of the errand."""
    job.stdin.write("\n")
    job.stdin.flush()
