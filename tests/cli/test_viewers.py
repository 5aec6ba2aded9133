"""What other people's tools make of fprof's output."""
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest

from support import reports
from support.browser import open_page
from support.callgrind import Callgrind
from support.puppet import play
from support.workspace import FPROF, ROOT

pytestmark = pytest.mark.large

DUKTAPE = Path("/usr/share/duktape")
JS = [ROOT / "tests/bench/js.c", DUKTAPE / "duktape.c", f"-I{DUKTAPE}", "-lm",
      "-O0", "-Dalways_inline=noinline"]
ROUNDS = "20"


@pytest.fixture(scope="module")
def js(module_work):
    module_work.record(*JS, arguments=[ROUNDS])
    return module_work


def test_every_call_count_equals_valgrind_s(js):
    js.compile(*JS, output="plain", instrument=False)
    js.run("valgrind", "--tool=callgrind", "--separate-recs=1", "--callgrind-out-file=theirs",
           "./plain", ROUNDS)
    ours = js.profile()
    names = set(ours.calls())
    theirs = {edge: calls for edge, calls in Callgrind((js / "theirs").read_text()).calls.items()
              if names.issuperset(edge)}
    assert sum(theirs.values()) > 20_000_000
    assert ours.edges() == {("root", "main"): 1, **theirs}


def kcachegrind_total(recorded, work):
    spy = work.compile(ROOT / "tests/programs/kcachegrind_labels.c", "-shared", "-fPIC",
                       output="labels.so", instrument=False)
    work.write(".config/kcachegrindrc", "[TipOfDay]\nRunOnStart=false\n")
    env = {"HOME": str(work.path), "XDG_RUNTIME_DIR": str(work.path), "LC_ALL": "C.UTF-8",
           "XDG_CONFIG_HOME": str(work / ".config"), "QT_QPA_PLATFORM": "offscreen"}
    log = ""
    with recorded.start(FPROF, "convert", "--to", "callgrind") as source, work.start(
            "timeout", "120", "dbus-run-session", "--", "env", f"LD_PRELOAD={spy}", "kcachegrind",
            "/dev/stdin", env=env, stdin=source.stdout, stdout=subprocess.DEVNULL,
            start_new_session=True) as viewer:
        for line in viewer.stderr:
            log += line
            if line.startswith(("Selected", "LABEL Could not open")):
                os.killpg(viewer.pid, signal.SIGTERM)
                break
    assert not re.search('^Loading "', log, re.MULTILINE)
    total = re.findall(r"^LABEL .* Total .* Cost: ([\d ]+)", log, re.MULTILINE)[-1]
    return int(total.replace(" ", ""))


def test_kcachegrind_shows_the_total_from_a_pipe(js, work):
    assert kcachegrind_total(js, work) == js.profile().total_ns


def annotated(work, folder, *options):
    work.fprof("convert", "-o", "callgrind.out")
    done = work.run("callgrind_annotate", "--threshold=100", "--auto=no", "--show=ns",
                    "--show-percs=no", *options, work / "callgrind.out", cwd=folder)
    assert done.stderr == ""
    rows = re.findall(r"^ *([\d,]+) +\S+:(\w+) \[", done.stdout, re.MULTILINE)
    return {name: int(ns.replace(",", "")) for ns, name in rows if ns != "0"}


def check_annotated(work, folder):
    functions = work.profile().functions
    for figure, inclusive in ("self_ns", "no"), ("total_ns", "yes"):
        assert annotated(work, folder, f"--inclusive={inclusive}") == {
            function["name"]: function[figure] for function in functions if function[figure]}


def test_callgrind_annotate_on_a_real_program(js, work):
    check_annotated(js, work.path)
    assert js.run("callgrind_annotate", "callgrind.out").stderr == ""


def test_callgrind_annotate_under_recursion_and_threads(work):
    play(work, """
        alpha{ spin:9 alpha{ spin:9 plugin{ spin:9 alpha{ spin:9 plugin{ spin:9 } } } } }
        plugin{ spin:9 alpha{ spin:9 } } thread:worker alpha{ spin:9 extra{ spin:9 } } }""")
    check_annotated(work, work.path)


def test_callgrind_annotate_beside_the_source(work):
    work.record(work.write("down.c", """
        static int down(int n) { return n ? down(n - 1) : 0; }
        int main(void) { return down(1000); }"""))
    check_annotated(work, work.path)


def test_flamegraph_pl_and_csv_agree_with_top(js):
    script = next(path for path in js.run("dpkg", "-L", "libdevel-nytprof-perl").stdout.split()
                  if path.endswith("flamegraph.pl"))
    js.fprof("convert", "-o", "js.folded")
    done = js.run("perl", script, "js.folded")
    assert done.stderr == ""
    total_ns = int(re.search(r">all \(([\d,]+) samples", done.stdout)[1].replace(",", ""))
    assert total_ns == sum(int(row["self_ns"]) for row in reports.table(js).values())
    (main,) = [row for row in reports.top(js, "-n", "0") if row["name"] == "main"]
    assert reports.nanoseconds(main["total"]) == pytest.approx(total_ns, rel=0.005)


def test_the_flame_graph_zooms_and_searches(work):
    hostile = "<img/src=x/onerror=alert(1)>"
    play(work, f"""alpha{{ sleep:40000 get_one{{ get_two{{ sleep:20000 }} }} }}
                   beta{{ get_two{{ sleep:20000 }} begin:{hostile} sleep:20000 end }}""")
    work.fprof("convert", "-o", "flame.svg")
    profile = work.profile()
    ns = profile.paths("total_ns")
    with open_page(work, "flame.svg") as page:
        def widths():
            return dict(page.evaluate("""[...document.querySelectorAll('g.box rect')]
                .filter(rect => rect.getClientRects().length)
                .map(rect => [rect.parentNode.dataset.name, rect.getClientRects()[0].width])"""))

        before = widths()
        page.click("[data-name=beta] rect")
        after = widths()
        assert set(after) == {"all", "main", "beta", "get_two", hostile}
        assert after["beta"] == pytest.approx(before["all"], abs=2)
        assert after["get_two"] / after["beta"] == pytest.approx(
            ns["main;beta;get_two"] / ns["main;beta"], abs=0.01)
        assert page.evaluate("document.querySelector('[data-name^=\"<\"] text').textContent"
                             ).startswith("<img/")
        page.send("Input.dispatchKeyEvent", type="keyDown", key="Escape")
        assert widths() == pytest.approx(before, abs=2)

        page.click("#search")
        page.send("Input.insertText", text="GET_")
        assert page.evaluate("document.querySelectorAll('.match').length") == 3
        shown = page.evaluate("document.getElementById('matched').textContent")
        share = (ns["main;alpha;get_one"] + ns["main;beta;get_two"]) / profile.total_ns
        assert shown == f"Matched: {100 * share:.1f}%"
