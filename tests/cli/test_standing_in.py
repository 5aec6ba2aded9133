"""To its shell, its supervisor and its pipes, `fprof record` behaves as the program would."""
import ctypes
import os
import resource
import select
import signal
import socket
import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from support.errand import (ERRAND, SOURCES, calls_of_work, files_in, go_on, running,
                            state_of, stop, wait_until)
from support.workspace import FPROF


@pytest.fixture(scope="module")
def signal_values(module_work):
    return module_work.compile(SOURCES / "signal_values.c", output="signal_values")


def job_of_this_session():
    """A process group whose parent is outside it, as a shell's job is: others ignore SIGTSTP."""
    os.setpgid(0, 0)
    signal.signal(signal.SIGTSTP, signal.SIG_DFL)


def running_job(work, *command):
    return running(work, *command, start_new_session=False, preexec_fn=job_of_this_session)


def children(job):
    return set(map(int, Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split()))


def stop_signal_of(job):
    return os.waitid(os.P_PID, job.pid, os.WSTOPPED | os.WEXITED).si_status


def test_ctrl_c_ends_a_shell_loop(work, errand):
    loop = f"for i in 1 2; do fprof record {errand} work=5 ready wait; done"
    with running(work, "bash", "-c", loop) as job:
        os.killpg(job.pid, signal.SIGINT)
        assert job.stdout.read() == ""
    assert work.profile().paths() == calls_of_work(5)


def test_sigint_for_the_program_alone_is_only_a_status(work, errand):
    with running(work, FPROF, "record", errand, "ready", "wait") as job:
        os.kill(job.errand, signal.SIGINT)
        assert job.wait() == 130


def test_program_that_handles_ctrl_c_keeps_its_status(work, errand):
    with running(work, FPROF, "record", errand, "catch=2", "ready", "wait", "exit=130") as job:
        os.killpg(job.pid, signal.SIGINT)
        assert job.communicate("\n")[0] == "02\n"
        assert job.returncode == 130


@pytest.mark.parametrize("number", [signal.SIGTSTP, signal.SIGSTOP])
@pytest.mark.parametrize("target", ["group", "record", "program"])
def test_stops_and_goes_on_with_the_program(work, errand, number, target):
    steps = ["ready", f"raise={int(number)}", "ready", f"raise={int(number)}", "work=5", "exit=3"]
    with running_job(work, FPROF, "record", errand, *steps) as job:
        pid = {"group": -job.pid, "record": job.pid, "program": job.errand}[target]
        assert stop_signal_of(job) == number
        os.kill(pid, signal.SIGCONT)
        job.stdout.readline()
        wait_until(lambda: state_of(job.errand) == state_of(job.pid) == "T")
        os.kill(pid, signal.SIGCONT)
        assert job.wait(60) == 3
    assert work.profile().paths() == calls_of_work(5)


def test_stopped_program_that_is_killed_ends_record(work, errand):
    with running(work, FPROF, "record", errand, "work=5", "ready", "wait") as job:
        stop(job.errand)
        assert stop_signal_of(job) == signal.SIGSTOP
        os.kill(job.errand, signal.SIGKILL)
        assert job.wait(60) == 137
    assert files_in(work) == ["fprof.out"]


def test_suspending_record_suspends_the_program(work, errand):
    with running_job(work, FPROF, "record", errand, "ready", "wait") as job:
        job.send_signal(signal.SIGTSTP)
        assert stop_signal_of(job) == signal.SIGTSTP
        assert state_of(job.errand) == "T"


def test_program_that_handles_ctrl_z_keeps_record_running(work, errand):
    with running_job(work, FPROF, "record", errand, "catch=20", "ready", "wait") as job:
        os.killpg(job.pid, signal.SIGTSTP)
        assert job.communicate("\n", timeout=60) == ("20\n", "")


def test_signals_keep_their_order_sender_and_value(work, signal_values):
    with running(work, FPROF, "record", signal_values) as job:
        for value in range(1, 51):
            assert ctypes.CDLL(None).sigqueue(job.pid, 40, ctypes.c_void_p(value)) == 0
        heard = [job.stdout.readline() for _ in range(50)]
        assert heard == [f"40 {os.getpid()} {value}\n" for value in range(1, 51)]


def test_every_signal_is_passed_on(work, signal_values):
    numbers = set(signal.valid_signals()) - {signal.SIGKILL, signal.SIGSTOP, signal.SIGTERM}
    with running(work, FPROF, "record", signal_values) as job:
        for number in numbers:
            job.send_signal(number)
            assert int(job.stdout.readline().split()[0]) == number
        job.terminate()
        assert job.wait() == 0


@pytest.mark.parametrize("fd", [2, 3, 900])
def test_reader_sees_the_end_when_the_program_closes_a_pipe(work, errand, fd):
    reader, writer = os.pipe()
    script = f"exec fprof record --clock=sampled {errand} ready close={fd} wait"
    with running(work, "bash", "-c", f"{script} {fd}>&{writer} {writer}>&-",
                 pass_fds=[writer]) as job:
        os.close(writer)
        assert select.select([reader], [], [], 60)[0] and os.read(reader, 1) == b""
        go_on(job)
        assert job.wait() == 0
    os.close(reader)


def test_sockets_of_systemd_are_addressed_to_the_program(work):
    check = "sh -c 'echo $(($LISTEN_PID == $$)) $WATCHDOG_PID'"
    done = work.run("sh", "-c", f"LISTEN_PID=$$ WATCHDOG_PID=1 exec fprof record {check}")
    assert done.stdout == "1 1\n"


@pytest.mark.parametrize("limit, value", [
    (resource.RLIMIT_STACK, 64 << 10), (resource.RLIMIT_AS, 40 << 20),
    (resource.RLIMIT_DATA, 16 << 20), (resource.RLIMIT_NOFILE, 8), (resource.RLIMIT_CPU, 5),
])
def test_works_under_the_limits_that_the_program_does(work, errand, limit, value):
    if limit in (resource.RLIMIT_AS, resource.RLIMIT_DATA) and b"__asan" in FPROF.read_bytes():
        value <<= 24  # the sanitizer's shadow memory counts
    done = work.fprof("record", errand, "work=100000", "exit=3", status=3,
                      preexec_fn=lambda: resource.setrlimit(limit, (value, value)))
    assert done.stderr == ""
    assert work.profile().paths() == calls_of_work(100000)


def test_program_keeps_its_soft_limits(work):
    script = "ulimit -S -n 50; ulimit -S -s 512; ulimit -S -t 99; {} cat /proc/self/limits"
    plain = work.run("sh", "-c", script.format("")).stdout
    assert work.run("sh", "-c", script.format("fprof record")).stdout == plain


def test_never_asks_debuginfod(work):
    work.compile(ERRAND, "-s", "-Wl,--build-id")
    with socket.create_server(("127.0.0.1", 0)) as server:
        env = {"DEBUGINFOD_URLS": f"http://127.0.0.1:{server.getsockname()[1]}",
               "DEBUGINFOD_CACHE_PATH": str(work / "cache")}
        done = work.fprof("record", "sh", "-c", "./program; echo $DEBUGINFOD_URLS", env=env,
                          timeout=60)
        assert done.stdout == env["DEBUGINFOD_URLS"] + "\n"
        assert not select.select([server], [], [], 0)[0]


@pytest.mark.parametrize("number, status", [(signal.SIGINT, -signal.SIGINT), (signal.SIGTERM, 3)])
def test_can_be_interrupted_once_the_program_has_ended(work, errand, number, status):
    """A full pipe on standard error holds `record` up, as it warns of the pattern."""
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    with suppress(BlockingIOError):
        while True:
            os.write(writer, b"\n" * 4096)
    os.set_blocking(writer, True)
    with running(work, FPROF, "record", "--keep", "nothing", errand, "work=5", "ready", "wait",
                 "exit=3", stderr=writer) as job:
        os.close(writer)
        first_children = children(job)
        go_on(job)
        wait_until(lambda: children(job) - first_children)
        job.send_signal(number)
        wait_until(lambda: not children(job))
        with open(reader) as errors:
            assert "interrupted" in errors.read()
        assert job.wait(60) == status
    assert work.profile().paths() == calls_of_work(5)
    assert "exited with status 3" in work.fprof("info").stdout


@contextmanager
def daemon(work, errand, *options, steps=()):
    """A program that leaves a daemon behind, which waits for a line, and then works."""
    steps = [*steps, "detach", "setsid", "work=1", "ready", "wait", "work=4"]
    with running(work, FPROF, "record", *options, errand, *steps) as job:
        try:
            yield job
        finally:
            if state_of(job.errand) != "Z":
                os.kill(job.errand, signal.SIGKILL)


def wait_for_the_daemon_alone(job):
    """The other child is the witness."""
    wait_until(lambda: job.errand in children(job) and len(children(job)) == 2)


def test_says_that_children_go_on(work, errand):
    script = f"{errand} work=1 ready wait <&3 >ready 3<&- & until [ -s ready ]; do :; done"
    with work.start("sh", "-c", f"exec fprof record -o 'a b' sh -c '{script}' 3<&0",
                    stdin=subprocess.PIPE) as job:
        assert job.wait(60) == 0
        (line,) = job.communicate("\n")[1].splitlines()
    assert f"process {int((work / 'ready').read_text())} (errand) goes on recording" in line
    assert f"fprof symbolize '{work / 'a b'}'" in line and "--wait-all" in line


@pytest.mark.parametrize("option", ["--wait-all", "--max-overhead=5%", "--skip=other"])
def test_waits_for_a_daemon(work, errand, option):
    with daemon(work, errand, option) as job:
        wait_for_the_daemon_alone(job)
        go_on(job)
        assert job.wait(60) == 0
    assert files_in(work) == ["fprof.out"]
    assert work.profile().calls()["leaf"] == 5


def test_signals_reach_the_daemon_and_a_second_sigterm_ends_the_waiting(work, errand):
    with daemon(work, errand, "--wait-all", steps=["catch=1", "catch=15"]) as job:
        wait_for_the_daemon_alone(job)
        for number in signal.SIGHUP, signal.SIGTERM:
            job.send_signal(number)
            assert int(job.stdout.readline()) == number
        job.terminate()
        assert job.wait(60) == 0
        assert "goes on recording" in job.stderr.readline()


def test_ctrl_c_ends_the_waiting_and_spares_the_daemon(work, errand):
    with daemon(work, errand, "--wait-all") as job:
        wait_for_the_daemon_alone(job)
        os.killpg(job.pid, signal.SIGINT)
        assert job.wait(60) == -signal.SIGINT
        job.communicate("\n")
    assert work.profile().calls()["leaf"] == 5


def test_does_not_wait_for_what_its_shell_started(work, errand):
    work.run("bash", "-c", f"exec 2> >(cat); exec fprof record --wait-all {errand} work=1",
             timeout=60)
