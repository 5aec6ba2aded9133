"""Where output goes: pipes, files, a terminal, and the viewer."""
import contextlib
import os
import pty
import resource
import signal
import subprocess
import termios
import time

import pytest

from support.puppet import play
from support.workspace import FPROF

COMMANDS = ["top", "tree", "replay", "replay --tail 9", "info", "diff fprof.out fprof.out", *(
    f"convert --to {kind}"
    for kind in ("callgrind", "json", "csv", "folded", "flamegraph", "chrome", "perfetto"))]


@pytest.fixture(scope="module")
def run(module_work):
    return play(module_work, "alpha{ beta{ } } " * 50000)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_closed_pipe_ends_a_command_quietly(run, command):
    reader, writer = os.pipe()
    os.close(reader)
    assert run.fprof(*command.split(), stdout=writer).stderr == ""
    os.close(writer)


@pytest.mark.parametrize("command", COMMANDS)
def test_a_full_disk_is_a_failure(run, command):
    with open("/dev/full", "w") as full:
        (line,) = run.fprof(*command.split(), stdout=full, status=1).stderr.splitlines()
    assert "No space left" in line


def test_a_file_is_replaced_only_by_a_whole_one(run, work):
    old = work.write("old.trace.json", "precious")
    old.chmod(0o640)
    (work / "link.trace.json").symlink_to(old)
    arguments = "convert", "-o", "link.trace.json", run / "fprof.out"
    done = work.fprof(*arguments, status=1,
                      preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (99999, 99999)))
    assert "cannot write link.trace.json: File too large" in done.stderr
    work.fprof(*arguments, "missing", status=1)
    assert old.read_text() == "precious" and len(os.listdir(work.path)) == 2
    work.fprof(*arguments)
    assert old.read_text().endswith("]}\n") and old.stat().st_mode & 0o777 == 0o640
    assert (work / "link.trace.json").is_symlink()


def test_the_dump_is_not_overwritten(run):
    assert "the dump itself" in run.fprof("convert", "--to=csv", "-o./fprof.out", status=1).stderr


@pytest.mark.parametrize("path", ["-", "/dev/stdout"])
def test_names_for_standard_output(run, path):
    assert run.fprof("convert", "--to", "csv", "-o", path).stdout.startswith("self_ns,")


@contextlib.contextmanager
def terminal(columns=80):
    """Yields the terminal, and a list that afterwards holds what it was shown."""
    screen, tty = pty.openpty()
    termios.tcsetwinsize(tty, (24, columns))
    shown, data = [], b""
    yield tty, shown
    os.close(tty)
    with contextlib.suppress(OSError):  # the end of a terminal reads as an error
        while True:
            data += os.read(screen, 4096)
    os.close(screen)
    shown.append(data.decode())


def on_terminal(work, *arguments, columns=80, **options):
    with terminal(columns) as (tty, shown):
        work.fprof(*arguments, stdout=tty, stderr=tty, **options)
    return shown[0]


def test_colour_needs_a_terminal_and_no_objection(run):
    assert "\033[1m" in on_terminal(run, "top", env={"TERM": "xterm", "NO_COLOR": ""})
    assert "\033" not in on_terminal(run, "top", env={"TERM": "xterm", "NO_COLOR": "1"})
    assert "\033" not in on_terminal(run, "top", env={"TERM": "dumb", "NO_COLOR": ""})
    assert "\033" not in run.fprof("top", env={"TERM": "xterm", "NO_COLOR": ""}).stdout


def test_the_width_is_the_terminal_s(run):
    text = on_terminal(run, "top", columns=44, env={"NO_COLOR": "1"})
    assert max(map(len, text.splitlines())) <= 44


def test_binary_is_not_written_to_a_terminal(run):
    assert "give -o FILE" in on_terminal(run, "convert", "--to", "perfetto", status=2)


def convert_slowly(work, stderr):
    """A reader that waits makes the work take over a second."""
    with work.start(FPROF, "convert", "--to", "chrome", stderr=stderr) as process:
        process.stdout.read(1)
        time.sleep(1.1)
        return process.communicate()[1]


def test_progress_appears_only_on_a_terminal_and_goes_away(run):
    with terminal() as (tty, shown):
        convert_slowly(run, tty)
    assert "\rfprof: reading, " in shown[0] and shown[0].endswith("\r\033[K")
    assert convert_slowly(run, subprocess.PIPE) == ""


def viewer_env(work, script):
    work.write("bin/kcachegrind", f"#!/bin/sh\n{script}\n").chmod(0o755)
    (work / "tmp").mkdir()
    return {"PATH": f"{work / 'bin'}:{work.env['PATH']}", "TMPDIR": str(work / "tmp")}


def test_view_hands_the_viewer_a_temporary_file(run, work):
    done = run.fprof("view", "--hide", "beta", env=viewer_env(work, 'cat "$@"'))
    assert done.stdout == run.fprof("convert", "--to", "callgrind", "--hide", "beta").stdout
    assert not os.listdir(work / "tmp")


def test_view_tidies_up_when_it_is_killed(run, work):
    run.fprof("view", env=viewer_env(work, "kill $PPID"), status=-signal.SIGTERM)
    assert not os.listdir(work / "tmp")


def test_view_says_what_to_do_without_a_viewer(run, work):
    assert "install it" in run.fprof("view", env={"PATH": str(work.path)}, status=1).stderr
    done = run.fprof("view", env=viewer_env(work, "exit 1"), status=1)
    assert "kcachegrind failed" in done.stderr and "fprof convert -o" in done.stderr
