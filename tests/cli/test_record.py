"""`fprof record` as a wrapper: the program runs as it would without it."""
import fcntl
import os
import pty
import select
import signal
import subprocess
import termios

import pytest

from support.errand import (ERRAND, calls_of_work, children_of, default_signals, files_in, go_on,
                            running, state_of, stop, wait_until)
from support.workspace import FPROF


@pytest.mark.parametrize("step, status", [
    ("exit=0", 0), ("exit=3", 3), ("exit=255", 255), ("raise=15", 143), ("raise=9", 137),
    ("raise=13", 141), ("raise=40", 168),
])
def test_gives_the_status_of_the_program(work, errand, step, status):
    done = work.fprof("record", errand, "work=5", step, status=status)
    assert (done.stdout, done.stderr) == ("", "")
    assert files_in(work) == ["fprof.out"]
    assert work.profile().paths() == calls_of_work(5)


@pytest.mark.parametrize("program, status, cause", [
    ("./missing", 127, "No such file"), ("missing", 127, "No such file"), ("", 127, "No such file"),
    ("./text", 126, "Permission denied"), ("./folder", 126, "Is a directory"),
    ("my-script", 127, "try ./my-script"),
])
def test_program_that_cannot_start_costs_no_dump(work, program, status, cause):
    work.write("text", "")
    work.write("my-script", "#!/bin/sh\n").chmod(0o755)
    (work / "folder").mkdir()
    work.write("fprof.out", "earlier")
    (line,) = work.fprof("record", "--", program, status=status).stderr.splitlines()
    assert f"cannot run {program}" in line and cause in line
    assert (work / "fprof.out").read_text() == "earlier"


def test_script_with_a_missing_interpreter(work):
    work.write("script", "#!/no/such/shell\n").chmod(0o755)
    (line,) = work.fprof("record", "./script", status=127).stderr.splitlines()
    assert "cannot run ./script" in line


@pytest.mark.parametrize("arguments", [
    [], ["--"], ["--tick", "1ms", "true"], ["-o", "-", "true"], ["-o", "a%x", "true"],
    ["-o", "%q{FPROF_UNSET}", "true"], ["-o", "%q", "true"], ["-o", "50%", "true"],
    ["-o", "", "true"], ["-o", "x" * 5000, "true"], ["--toggle-signal", "KILL", "true"],
])
def test_wrong_usage(work, arguments):
    assert len(work.fprof("record", *arguments, status=2).stderr.splitlines()) == 1
    assert files_in(work) == []


def test_arguments_and_streams_are_the_programs(work):
    script = 'cat; printf "[%s]" "$@"; echo error >&2'
    done = work.fprof("record", "sh", "-c", script, "sh", "", "a b", "-o", "--help", input="in\n")
    assert done.stdout == "in\n[][a b][-o][--help]"
    assert done.stderr.startswith("error\n")


def test_reader_sees_the_end_when_the_program_closes_its_output(work, errand):
    with running(work, FPROF, "record", "--clock=sampled", errand, "ready", "close=1",
                 "wait") as job:
        assert job.stdout.read() == ""
        go_on(job)
        assert job.wait() == 0


@pytest.mark.parametrize("closing", ["", "<&-", "2>&-", "<&- 2>&-"])
def test_program_inherits_no_descriptor(work, closing):
    plain = work.run("sh", "-c", f"ls /proc/self/fd {closing}").stdout
    assert work.run("sh", "-c", f"fprof record ls /proc/self/fd {closing}").stdout == plain


def test_records_with_every_stream_closed(work, errand):
    work.run("sh", "-c", f"fprof record {errand} work=5 exit=4 <&- >&- 2>&-", status=4)
    assert work.profile().paths() == calls_of_work(5)


def test_environment_gains_only_what_the_runtime_needs(work):
    env = {"LD_PRELOAD": "libm.so.6", "ASAN_OPTIONS": "verify_asan_link_order=0", "ODD": "a\nb=c"}
    plain, recorded = (
        dict(entry.split("=", 1) for entry in work.run(*command, env=env).stdout.split("\0")[:-1])
        for command in (["env", "-0"], [FPROF, "record", "env", "-0"])
    )
    changed = {name for name in plain | recorded if plain.get(name) != recorded.get(name)}
    assert changed - {"FPROF_KEY"} == {"LD_PRELOAD", "ASAN_OPTIONS", "FPROF_OUT", "FPROF_RUN"}
    assert recorded["LD_PRELOAD"].startswith("libm.so.6:")


@pytest.mark.parametrize("clock", ["precise", "sampled"])
@pytest.mark.parametrize("disposition", [signal.SIG_DFL, signal.SIG_IGN])
def test_signals_and_threads_are_as_without_record(work, errand, clock, disposition):
    def arrange():
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        for number in signal.SIGINT, signal.SIGPIPE, signal.SIGCHLD, signal.SIGXFSZ:
            signal.signal(number, disposition)

    steps = [errand, "work=100000", "status", "exit=5"]
    plain = work.run(*steps, preexec_fn=arrange, status=5).stdout
    assert "Threads:\t1\n" in plain
    recorded = work.fprof("record", "--clock", clock, *steps, preexec_fn=arrange, status=5)
    assert recorded.stdout == plain


@pytest.mark.parametrize("target, number", [
    ("program", signal.SIGTERM), ("program", signal.SIGKILL), ("record", signal.SIGTERM),
    ("record", signal.SIGINT), ("record", signal.SIGHUP), ("record", signal.SIGALRM),
    ("group", signal.SIGTERM), ("group", signal.SIGINT), ("group", signal.SIGRTMIN),
])
def test_signal_ends_the_program_and_record_finishes_the_dump(work, errand, target, number):
    with running(work, FPROF, "record", errand, "work=100000", "ready", "wait") as job:
        os.kill({"program": job.errand, "record": job.pid, "group": -job.pid}[target], number)
        assert job.wait() == (-number if number == signal.SIGINT else 128 + number)
        with pytest.raises(ProcessLookupError):
            os.killpg(job.pid, 0)
    assert files_in(work) == ["fprof.out"]
    profile = work.profile()
    assert (profile.paths(), profile.warnings) == (calls_of_work(100000), "")
    assert f"killed by signal {int(number)}" in work.fprof("info").stdout


@pytest.mark.parametrize("steps", [[], ["setsid"]])
def test_signal_to_the_group_reaches_the_program_once(work, errand, steps):
    with running(work, FPROF, "record", errand, *steps, "catch=15", "catch=40", "ready",
                 "wait") as job:
        for _ in range(2):
            stop(job.pid)  # or a second signal could merge with the first
            os.killpg(job.pid, 15)
            heard = [] if steps else [job.stdout.readline()]
            os.kill(job.pid, signal.SIGCONT)
            heard += [job.stdout.readline()] if steps else []
            os.kill(job.pid, 40)
            assert heard + [job.stdout.readline()] == ["15\n", "40\n"]
        os.kill(job.pid, 15)
        assert job.stdout.readline() == "15\n"
        assert job.communicate("\n") == ("", "")


def test_signal_to_all_that_look_like_record_reaches_the_program(work, errand):
    with running(work, FPROF, "record", errand, "ready", "wait") as job:
        for pid in [*children_of(job.pid).values(), job.pid]:
            with open(f"/proc/{pid}/comm") as name, open(f"/proc/{pid}/cmdline") as command:
                if "fprof" in name.read() or "fprof\0record" in command.read():
                    os.kill(pid, signal.SIGTERM)
        assert job.wait(60) == 143


def test_signal_from_the_program_to_its_parent_does_not_come_back(work):
    assert work.fprof("record", "sh", "-c", "kill $PPID; sleep 0.2; echo on").stdout == "on\n"


def test_record_killed(work, errand):
    with running(work, FPROF, "record", errand, "work=5", "ready", "wait", "work=100000") as job:
        children = children_of(job.pid)
        job.kill()
        job.wait()
        go_on(job)
        wait_until(lambda: all(state_of(pid) == "Z" for pid in children.values()))
    assert files_in(work) == ["fprof.out"]
    assert work.profile().calls() == {"main": 1, "work": 2, "leaf": 100005}
    assert "exited with status 0" in work.fprof("info").stdout


@pytest.mark.parametrize("clock", ["precise", "sampled"])
def test_whole_group_killed(work, errand, clock):
    with running(work, FPROF, "record", "--clock", clock, errand, "work=100000", "ready",
                 "wait") as job:
        os.killpg(job.pid, signal.SIGKILL)
        job.communicate()
    assert work.profile().paths() == calls_of_work(100000)
    work.fprof("record", errand, "work=1")
    assert files_in(work) == ["fprof.out", "fprof.out.old"]
    assert work.profile("fprof.out.old").paths() == calls_of_work(100000)
    assert work.profile().paths() == calls_of_work(1)


class Terminal:
    """A command that leads a session on a terminal of its own."""

    def __init__(self, work, *command):
        self.fd, device = pty.openpty()

        def take_terminal():
            default_signals()
            fcntl.ioctl(device, termios.TIOCSCTTY, 0)

        self.job = work.start(*command, stdin=device, stdout=device, stderr=device,
                              start_new_session=True, preexec_fn=take_terminal)
        os.close(device)

    def type(self, text):
        os.write(self.fd, text.encode())

    def read_until(self, text):
        seen = ""
        while text not in seen:
            assert select.select([self.fd], [], [], 60)[0], f"no {text!r} after {seen!r}"
            seen += os.read(self.fd, 1).decode()
        return seen


def test_ctrl_c(work, errand):
    terminal = Terminal(work, FPROF, "record", errand, "work=5", "ready", "wait")
    terminal.read_until("\n")
    terminal.type("\x03")
    terminal.read_until(f"wrote {work / 'fprof.out'}")
    assert terminal.job.wait() == -signal.SIGINT
    os.close(terminal.fd)
    assert files_in(work) == ["fprof.out"]
    assert work.profile().paths() == calls_of_work(5)


def test_ctrl_c_that_the_program_catches_comes_once(work, errand):
    terminal = Terminal(work, FPROF, "record", errand, "catch=2", "catch=40", "ready", "wait")
    terminal.read_until("\n")
    stop(terminal.job.pid)
    terminal.type("\x03")
    terminal.read_until("02\r\n")
    terminal.job.send_signal(signal.SIGCONT)
    terminal.job.send_signal(40)
    assert "02" not in terminal.read_until("40\r\n")
    terminal.type("\n")
    assert terminal.job.wait() == 0
    os.close(terminal.fd)


def test_shell_suspends_and_resumes_the_job(work, errand):
    terminal = Terminal(work, "bash", "--norc", "--noediting", "+o", "history", "-i")
    terminal.type(f"fprof record --clock=sampled {errand} work=5 status ready wait exit=7\n")
    terminal.read_until("SigCgt")
    terminal.read_until("\n")
    pid = int(terminal.read_until("\n"))
    terminal.type("\x1a")
    terminal.read_until("Stopped")
    wait_until(lambda: state_of(pid) == "T")
    terminal.type("fg; exit\n\n")
    terminal.read_until("wrote")
    assert terminal.job.wait() == 7
    os.close(terminal.fd)
    profile = work.profile()
    assert profile.paths() == calls_of_work(5) and "stopped" not in profile.warnings


def test_terminal_hangs_up(work, errand):
    terminal = Terminal(work, FPROF, "record", errand, "work=5", "ready", "nap=100000")
    terminal.read_until("\n")
    os.close(terminal.fd)
    assert terminal.job.wait() == 128 + signal.SIGHUP
    assert files_in(work) == ["fprof.out"]


@pytest.mark.parametrize("flags, instrument", [([], False), (["-static"], True)])
def test_program_that_cannot_record_gets_the_flags_from_every_command(work, flags, instrument):
    work.compile(ERRAND, *flags, instrument=instrument)
    said = [work.fprof("record", "./program", "work=1", "exit=7", status=7)]
    for command in (["top"], ["tree"], ["replay"], ["diff", "fprof.out", "fprof.out"], ["view"],
                    *(["convert", "--to", to] for to in ("json", "callgrind", "chrome", "folded"))):
        said.append(work.fprof(*command, status=1, stdin=subprocess.DEVNULL))
    said += [work.fprof(command, status=None) for command in ("info", "symbolize")]
    for done in said:
        (line,) = done.stderr.splitlines()
        assert "-finstrument-functions " in line, done.args
        assert "-finstrument-functions-after-inlining" in line and "static" in line
