"""The parser: what people ordinarily type works, and a mistake gets one helpful line."""
import re

import pytest

from support.workspace import ROOT

PROGRAM = """
#include <unistd.h>
void nap(void) { usleep(30000); }
void quick(void) {}
int main(void) { for (int i = 0; i < 500; i++) quick(); nap(); }
"""


@pytest.fixture(scope="module")
def recorded(module_work):
    module_work.record(module_work.write("program.c", PROGRAM))
    (module_work / "-odd").write_bytes((module_work / "fprof.out").read_bytes())
    return module_work


@pytest.mark.parametrize("words, advice", [
    (["tpo"], "replay, diff, info, convert, view or symbolize; did you mean top?"),
    (["recrod"], "did you mean record?"),
    (["help", "covert"], "did you mean convert?"),
    (["./program"], "fprof record -- ./program"),
    (["top", "--sorr", "self"], "did you mean --sort"),
    (["top", "--col=self"], "did you mean --columns"),
    (["tree", "--min_percent=1"], "did you mean --min-percent?"),
    (["top", "--depth", "2"], "it is for tree"),
    (["info", "--lines=2"], "it is for top, slowest, diff"),
    (["top", "--xyzzy"], "see fprof top --help"),
    (["top", "--time", "0..1s", "--time", "2s..3s"], "only once"),
    (["top", "-z"], "has no option -z"),
    (["top", "--\x1b[2J"], "--\\x1b[2J"),
    (["top", "--per-thread=yes"], "takes no value"),
    (["top", "-n"], "-n needs a value"),
    (["tree", "--focus", "--callers"], "--focus needs a value"),
    (["record", "-o", "--", "./program"], "-o needs a value"),
    (["convert", "-o", ""], "the name of a file"),
    (["convert", "--to", "svg"], "json, csv, folded, flamegraph, pprof, chrome or perfetto"),
    (["top", "--columns", "self,tootal"], "not 'tootal'"),
    (["top", "--columns", ","], "self, self%"),
    (["top", "--sysroot", "fprof.out"], "a directory"),
    (["top", "--source-map", "/build"], "/build/app=/home/me/app"),
    (["record", "--toggle-signal", "KILL", "./program"], "USR1, USR2"),
    (["record", "--tick", "2s", "./program"], "from 10us to 1s"),
    (["record", "--max-size", "1K", "./program"], "at least 8K"),
    *((["record", "--keep-last", limit, "./program"], "such as 500M, 5min or 30s,1G")
      for limit in ("30", "5m", "10K", "1s,2s", "1G,2G", "1G,", "")),
    *((["record", "--max-overhead", share, "./program"], "such as 5%")
      for share in ("5", "0.05", "0%", "-1%", "nan%")),
    *((["record", "--snapshot-if", rule, "./program"], "such as 'handle>50ms'")
      for rule in ("handle", "handle>50", ">50ms", "handle<50ms")),
    (["top", "--time", "2s..1s"], "the earlier time first"),
    *((["top", "-n", count], "such as 10") for count in ("", "-1", "1.5", "ten", "9" * 30)),
    (["tree", "--depth", "0"], "above 0"),
    *((["tree", "--min-percent", share], "such as 0.5") for share in ("101", "-1", "nan", "1,5")),
    *((["replay", "--min-duration", time], "such as 10us or 1.5ms")
      for time in ("5", "1.5", "ms", "-1ms", "1,5ms", "5m", "9" * 30 + "s")),
    *((["convert", "--budget", size], "such as 80M or 2G")
      for size in ("80", "0.1", "2X", "-1M", "", "9" * 30 + "G")),
    *((["top", "--time", window], "such as 10ms..1.5s")
      for window in ("1..2", "1..2s", "1s", "1s-2s", "1s...2s")),
    *((["diff", "--fail-if", gate], "'calls>5%'") for gate in (
        "calls", "calls>5", "max>5%", "calls>5% in", "calls>5% parse", "calls>5% inside")),
], ids=str)
def test_a_mistake_gets_one_line_of_advice(recorded, words, advice):
    done = recorded.fprof(*words, status=2)
    assert done.stdout == "" and done.stderr.count("\n") == 1
    assert done.stderr.startswith("fprof: ") and advice in done.stderr


@pytest.mark.parametrize("clean, others", [
    ("top -n 1", ["top -n1", "top -n=1", "top --lines=1", "top -lines 1", "top fprof.out -n 1",
                  "top -n 5 -n 1", "top -n 1 -- -odd"]),
    ("top --sort calls", ["top --sort=CALLS", "top -sort calls"]),
    ("top --columns calls,max", ["top --columns calls,_max,", "top --columns calls_max",
                                 "top --columns calls --columns max,calls"]),
    ("tree --min-percent 50", ["tree --min-percent 50%", "tree --min-percent _50.0_%"]),
    ("top --time 10ms..20ms", ["top --time 0.01s_.._20000us", "top --time=10_ms..20_ms"]),
    ("top --time 0..20ms", ["top --time ..20ms"]),
    ("convert --to csv --time 20ms..1h", ["convert --to csv --time 20ms.."]),
    ("replay --min-duration 25ms", [
        f"replay --min-duration {time}" for time in
        ("25_ms", "25MS", ".025s", "25000us", "25000\u00b5s", "25000\u03bcs", "25000000ns")]),
    ("convert --to chrome --budget 8192", [
        f"convert --to chrome --budget {size}" for size in ("8K", "8k", "8_KiB", "8.192kB")]),
    ("diff fprof.out ./-odd --fail-if calls>5%", ["diff --fail-if Calls_>_5_% fprof.out ./-odd"]),
    ("help", ["", "--help", "-h", "-help", "help help"]),
    ("help top", ["top -h", "top -help", "--help top", "top missing.out --help"]),
    ("--version", ["version", "-V"]),
], ids=lambda value: value if isinstance(value, str) else "")
def test_ordinary_spellings_mean_the_same(recorded, clean, others):
    def output(line):
        return recorded.fprof(*(word.replace("_", " ") for word in line.split())).stdout

    expected = output(clean)
    assert expected
    for other in others:
        assert output(other) == expected, other


def test_units_have_their_size(recorded):
    def chrome(*options):
        return recorded.fprof("convert", "--to", "chrome", *options).stdout

    assert '"nap"' in chrome("--min-duration", "29.5 ms")
    assert '"nap"' not in chrome("--min-duration", "29.5 min")
    assert len(chrome("--budget", "8K")) <= 8192 < len(chrome("--budget", "2G"))


def test_the_options_after_the_program_are_its_own(work):
    done = work.fprof("record", "-output", "run.fprof", "echo", "-o", "x", "--", "--help")
    assert done.stdout == "-o x -- --help\n"
    assert [path.name for path in work.path.iterdir()] == ["run.fprof"]


def test_version_names_the_program_and_the_format(work):
    version = re.search(r"FPROF_VERSION ([\d.]+)", (ROOT / "CMakeLists.txt").read_text())[1]
    assert work.fprof("--version").stdout == f"fprof {version} (dump format 2)\n"
