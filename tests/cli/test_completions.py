"""The installed completions, each in its real shell."""
import os
import shutil

import pytest

from support.installing import install
from support.shells import SHELLS, Shell
from support.workspace import LINKED

LEFT = "\x02"
ODD = "odd $(touch ran) `touch ran` 'a' \"b\" \\ !! *;&"

PROGRAM = r"""
#include <fprof.h>
namespace app {
void parse_header() {}
void overload(int) {}
void overload(char) {}
struct Grid { int operator[](int) { return 0; } void operator<<(int) {} };
}
int main(int, char **argv) {
    fprof_set_thread_name("chief worker");
    app::parse_header(), app::overload(1), app::overload('a'), app::Grid()[0], app::Grid() << 0;
    while (*++argv) {
        FPROF_SCOPE(*argv);
    }
}
"""


@pytest.fixture(scope="module")
def home(module_work):
    work = module_work
    install(work, work / "prefix")
    work.record(work.write("source.cpp", PROGRAM), *LINKED, arguments=[ODD, "bad\nline", "größe"])
    (work / "runs").mkdir()
    work.fprof("record", "-o", "runs/my run.bin", "./program", "elsewhere")
    work.write("runs/my notes.txt", "not a dump")
    work.write("rules.txt", "not a folder")
    shutil.copy(work / "fprof.out", work / "at=10:30")
    os.mkfifo(work / "pipe")
    return work


@pytest.fixture(scope="module", params=SHELLS)
def shell(request, home):
    shell = Shell(request.param, home, home / "prefix")
    yield shell
    shell.close()


@pytest.mark.parametrize("typed, last_word", [
    ("sym", "symbolize"),
    ("--ver", "--version"),
    ("help conv", "convert"),
    ("help opt", "options"),
    ("tree --call", "--callers"),
    ("top fprof.out --per", "--per-thread"),
    ("top --dep", "--dep"),
    ("record --skip app::pa", "app::parse_header"),
    ("top --drop app::pa", "app::parse_header"),
    ("diff fprof.out --versus fp", "fprof.out"),
    ("slo", "slowest"),
    ("stac", "stacks"),
    ("bro", "browse"),
    ("fla", "flags"),
    ("ctl sn", "snapshot"),
    ("ctl stop fp", "fprof.out"),
    ("ctl snapshot -o rul", "rules.txt"),
    ("slowest app::pa", "app::parse_header"),
    ("slowest -n 3 app::pa", "app::parse_header"),
    ("slowest main fp", "fprof.out"),
    ("stacks --thread chi", "chief worker"),
    ("browse --focus app::pa", "app::parse_header"),
    ("record --snapshot-if app::pa", "app::parse_header"),
    ("record --clock s", "sampled"),
    ("record --clock=s", "--clock=sampled"),
    ("record --toggle-signal W", "WINCH"),
    ("convert --to fl", "flamegraph"),
    ("top --sort gr", "greatest"),
    ("diff --sort c", "calls"),
    ("top --columns calls,gr", "calls,greatest"),
    ("top --columns=+p99,wh", "--columns=+p99,when"),
    ("top --columns +wh", "+when"),
    ("top -n rul", "rul"),
    ("convert -o rul", "rules.txt"),
    ("convert --output=rul", "--output=rules.txt"),
    ("top --sysroot ru", "runs/"),
    ("top --sysroot=ru", "--sysroot=runs/"),
    ("top fp", "fprof.out"),
    ("top ru", "runs/"),
    ("top runs/my", "runs/my run.bin"),
    ("top 'runs/my ", "runs/my run.bin"),
    ("top at=10:", "at=10:30"),
    ("diff fprof.out runs/", "runs/my run.bin"),
    ("top --focus app::p", "app::parse_header"),
    ("tree --hide=app::p", "--hide=app::parse_header"),
    ("top --exclude 'app::p", "app::parse_header"),
    ("top --focus app::Grid::operator\\[", "app::Grid::operator[]"),
    ("top --focus app::Grid::operator\\<", "app::Grid::operator<<"),
    ("top --focus 'app::overload(c", "app::overload(char)"),
    ("top --focus grö", "größe"),
    ("top --focus od", ODD),
    ("top --focus 'od", ODD),
    ('top --focus "od', ODD),
    ("top --focus bad", "bad"),
    ("top --focus els", "els"),
    ("top runs/my\\ run.bin --focus els", "elsewhere"),
    ("top ~/runs/'my run.bin' --focus els", "elsewhere"),
    ("top pipe - --focus mai", "mai"),
    ("top --hide-file sou", "source.cpp"),
    ("top --hide-module pro", "program"),
    ("top --thread chi", "chief worker"),
    ("record -- echo-wo", "echo-words"),
    ("record -o run.fprof echo-wo", "echo-words"),
    ("record -- ./prog", "./program"),
    ("record -- ./program rul", "rules.txt"),
    ("record ./program --pau", "--pau"),
    ("record --clock=sampled -- fprof convert --to=fl", "--to=flamegraph"),
])
def test_tab_completes(shell, home, typed, last_word):
    words, screen = shell.type(f"fprof {typed}\t")
    # zsh takes a folder's slash back at the next key.
    assert words[-1] in (last_word, last_word.rstrip("/")), screen
    assert not (home / "ran").exists()


# fish shows a completion nothing past the cursor.
@pytest.mark.parametrize("shell", ["bash", "zsh"], indirect=True)
def test_names_come_from_a_dump_after_the_cursor(shell):
    dump = " runs/my\\ run.bin"
    words, _ = shell.type(f"fprof top --focus els{dump}{LEFT * len(dump)}\t")
    assert words == ["fprof", "top", "--focus", "elsewhere", "runs/my run.bin"]


@pytest.mark.parametrize("shell", ["bash"], indirect=True)
def test_half_an_escape_does_no_harm(shell):
    assert shell.type("fprof top --focus app::Grid::o\t\t<\t")[0][-1] == "app::Grid::operator<<"


def test_home_is_completed(shell, home):
    assert shell.type("fprof top ~/fp\t")[0][-1] == str(home / "fprof.out")


@pytest.mark.parametrize("words, answer", [
    (["top", "--focus", "'app::p"], "words\n\napp::p\napp::parse_header\t\n"),
    (["top", "--pid", "x"], "words\n\nx\n"),
    (["top", "rules.txt", "--focus", ""], "words\n\n\n"),
    (["top", "runs/"], "dumps\n\nruns/\nruns/my run.bin\t\n"),
    (["top", "--", "--so"], "files\n"),
    (["record", "--paused", "make", "-"], "command\n3\n"),
    (["xyzzy", ""], ""),
])
def test_the_answer_is_as_documented(home, words, answer):
    done = home.fprof("__complete", len(words), *words)
    assert (done.stdout, done.stderr) == (answer, "")


def test_a_command_on_the_line_is_not_run(home):
    home.fprof("__complete", 4, "top", "$(touch ran)", "--focus", '"`touch ran`')
    assert not (home / "ran").exists()
