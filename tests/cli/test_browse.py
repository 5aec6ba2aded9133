import os
import re
import shlex
import signal
import unicodedata

import pytest

from support.errand import state_of, wait_until
from support.puppet import play
from support.reports import nanoseconds, top
from support.tmux import Terminal

# Each function has its own number of calls, so an order by calls is known beforehand.
SCRIPT = f"""
    alpha{{ {"beta{ get_one{ spin:50 } } " * 3} sleep:200000 }}
    delta{{ delta{{ delta{{ delta{{ beta{{ get_two{{ spin:9000 }} }} }} }} }} }}
    {"beta{ } " * 3}
    thread:worker {"extra{ plugin{ spin:100 } } " * 9} plugin{{ }} }}"""
CALLS = {"main": 1, "alpha": 1, "beta": 7, "get_one": 3, "get_two": 1, "delta": 4, "extra": 9,
         "plugin": 10}
HEADING, FOOT = 2, 2


@pytest.fixture(scope="module")
def dump(module_work):
    return play(module_work, SCRIPT) / "fprof.out"


@pytest.fixture
def terminal(work):
    """Starts a shell script on a terminal."""
    started = []

    def start(script, **size):
        started.append(Terminal(work, script, **size))
        return started[-1]
    yield start
    for each in started:
        each.close()


@pytest.fixture
def browse(terminal):
    def start(*arguments, before="", **size):
        screen = terminal(f"{before} fprof browse {shlex.join(map(str, arguments))}", **size)
        screen.shows("q quit")
        return screen
    return start


def rows(lines):
    """The table, each line as {heading: text}. A name keeps its indentation."""
    heading = re.sub("[↑↓]", " ", lines[HEADING])
    start = heading.index("name") - ("↑name" in lines[HEADING] or "↓name" in lines[HEADING])
    body = [line for line in lines[HEADING + 1:-FOOT] if re.match(r" *[~\d-]", line)]
    return [dict(zip(heading.split(), [*line[:start].split(), line[start:]])) for line in body]


def calls(lines):
    return {row["name"]: int(row["calls"]) for row in rows(lines)}


def names(lines):
    return [row["name"] for row in rows(lines)]


def go_to(screen, name):
    screen.press("/", name, "Enter").is_on(rf" {name}\b")
    return screen


def panes(lines):
    """({caller: (total, calls)}, {callee: (total, calls)})"""
    halves = zip(*(line.split("│") for line in lines[HEADING + 2:-FOOT]))
    return tuple({words[3]: (words[0], int(words[2])) for words in map(str.split, half)
                  if len(words) == 4} for half in halves)


def counts(pane):
    return {name: count for name, (_, count) in pane.items()}


def test_the_list_is_that_of_top(work, browse, dump):
    lines = browse(dump).shows("^Functions$")
    assert calls(lines) == CALLS
    assert rows(lines) == top(work, dump)
    assert lines[0] == work.fprof("top", dump, env={"COLUMNS": "120"}).stdout.splitlines()[0]


def test_the_command_line_filters(work, browse, dump):
    lines = browse(dump, "--hide", "beta", "--thread", "worker", "--raw-times").shows("Functions")
    assert calls(lines) == {"extra": 9, "plugin": 10}
    assert rows(lines) == top(work, dump, "--thread", "worker", "--raw-times")


def test_arrows_and_vi_keys_move(browse, dump):
    screen = browse(dump, height=8)
    screen.press("<").shows("↑name")
    order = sorted(CALLS)
    for key, index in [("Down", 1), ("j", 2), ("Up", 1), ("k", 0), ("End", 7), ("g", 0), ("G", 7),
                       ("Home", 0), ("NPage", 3), ("C-f", 6), ("PPage", 3), ("C-b", 0)]:
        screen.press(key).is_on(f" {order[index]}$")


def test_every_column_sorts(work, browse, dump):
    screen = browse(dump)
    for column in "self%", "total", "total%", "calls", "avg", "min", "max":
        shown = rows(screen.press(">").shows(f"↓{column} "))
        amounts = [float(row[column][:-1]) if "%" in column else int(row[column])
                   if column == "calls" else nanoseconds(row[column]) for row in shown]
        assert amounts == sorted(amounts, reverse=True) and len(amounts) == len(CALLS)
    assert names(screen.press(">").shows("↑name")) == sorted(CALLS)
    assert names(screen.press("r").shows("↓name")) == sorted(CALLS, reverse=True)


def test_percentiles_are_those_of_top(work, browse, dump):
    screen = browse(dump)
    lines = screen.press("p").shows("percentiles are true lengths")
    assert rows(lines) == top(work, dump, "--columns", "+p50,p90,p99")
    lines = screen.press("p").until(lambda lines: "p99" not in lines[HEADING])
    assert rows(lines) == top(work, dump)


def test_the_unfolded_tree_is_that_of_tree(work, browse, dump):
    screen = browse(dump, "--thread", "puppet").press("Tab", "g", "+")
    shown = rows(screen.until(lambda lines: "Call tree" in lines and "+" not in str(lines)))
    printed = work.fprof("tree", dump, "--thread", "puppet", "--min-percent", "0").stdout
    assert [" ".join(row.values()).replace("- ", "").split() for row in shown] == [
        line.split() for line in printed.splitlines()[2:]]
    assert calls(screen.lines())["  - delta (4 deep)"] == 4


def test_folding(browse, dump):
    screen = browse(dump, "--thread", "puppet").press("Tab", "g", "-")

    def gives(key, *expected):
        screen.press(key).until(lambda lines: "Call tree" in lines and names(lines) == [*expected])

    gives("x", "+ main")
    screen.press("Right", "<").shows("↑name")
    closed = ["- main", "  + alpha", "    beta", "  + delta (4 deep)"]
    gives("l", *closed)
    screen.is_on("alpha")
    gives("Enter", "- main", "  - alpha", "    + beta", *closed[2:])
    gives("+", "- main", "  - alpha", "    - beta", "        get_one", *closed[2:])
    gives("Space", *closed)
    screen.press("h").is_on("main")
    gives("Left", "+ main")


def test_tab_keeps_the_function(browse, dump):
    screen = go_to(browse(dump), "get_two")
    screen.press("Tab").shows("Call tree")
    screen.is_on("get_two")
    screen.press("Up", "Up", "Tab").shows("Functions")
    screen.is_on(" delta$")


def test_search_goes_through_folds_and_around(browse, dump):
    screen = browse(dump).press("Tab", "<", "/", "main", "Enter", "-")
    screen.is_on(r"\+ main")
    # By name, beta comes under alpha, on its own, and under delta.
    screen.press("/", "etx", "BSpace", "a", "Enter")
    for key, line in [("x", r"3 {6}\+ beta"), ("n", r"3 {6}beta"), ("n", r"1 {6}\+ beta"),
                      ("n", r"3 {6}\+ beta"), ("N", r"1 {6}\+ beta"), ("N", r"3 {6}beta")]:
        screen.press(key).is_on(line)
    screen.press("/", "Beta", "Enter").shows("Nothing here matches 'Beta'")
    screen.press("/", "q").shows("^/q")
    screen.press("Escape").shows("q quit")


def test_callers_and_callees(work, browse, dump):
    screen = go_to(browse(dump), "beta").press("Enter")
    callers, callees = panes(screen.shows("Callers and callees of beta"))
    assert counts(callers) == {"alpha": 3, "delta": 1, "main": 3}
    assert counts(callees) == {"get_one": 3, "get_two": 1}
    totals = {row["name"]: row["total"] for row in top(work, dump)}
    assert callees["get_two"][0] == totals["get_two"]
    assert nanoseconds(callers["delta"][0]) > 8_000_000

    callers, callees = panes(go_to(screen, "delta").press("Enter").shows("callees of delta"))
    assert callers == {"main": (totals["delta"], 1), "delta": ("-", 3)}
    assert counts(callees) == {"beta": 1, "delta": 3}
    screen.press("Right", "Enter").shows("callees of beta")
    screen.press("b").shows("callees of delta")


def test_mutual_recursion_counts_no_time_twice(work, browse):
    play(work, "alpha{ beta{ alpha{ beta{ sleep:20000 } } } }")
    totals = {row["name"]: row["total"] for row in top(work)}
    screen = go_to(browse(), "alpha")
    callers, callees = panes(screen.press("c").shows("callees of alpha"))
    assert callers == {"main": (totals["alpha"], 1), "beta": ("-", 1)}
    assert callees == {"beta": (totals["beta"], 2)}
    go_to(screen.press("b"), "beta").press("f")
    focused = {row["name"]: row["total"] for row in rows(screen.shows("Functions in beta"))}
    assert focused == {row["name"]: row["total"] for row in top(work, "--focus", "beta")}


def test_focus_and_back(work, browse, dump):
    screen = go_to(browse(dump), "beta").press("f")
    lines = screen.shows("^Functions in beta: 11 calls")
    assert rows(lines) == top(work, dump, "--focus", "beta")
    tree = screen.press("Tab", "g", "+").shows("^Call tree in beta")
    assert calls(tree) == {"- beta": 7, "    get_two": 1, "    get_one": 3}
    assert calls(screen.press("BSpace").shows("^Functions$")) == CALLS
    screen.is_on("beta")


def test_a_focus_within_a_focus_leaves_out_what_it_cannot_know(work, browse, dump):
    screen = go_to(browse(dump), "alpha").press("f")
    shown = {row["name"]: row for row in rows(screen.shows("in alpha: 7 calls"))}
    expected = {row["name"]: row for row in top(work, dump, "--focus", "alpha")}
    expected["beta"].update(min="-", max="-")
    assert shown == expected
    lines = go_to(screen, "beta").press("f").shows("in alpha > beta: 6 calls")
    assert calls(lines) == {"beta": 3, "get_one": 3}
    # Its caller lies outside, so the focus widens.
    go_to(screen, "beta").press("c", "Enter").shows("callees of alpha in alpha:")


def test_choosing_threads(work, browse, dump):
    screen = browse(dump)
    listed = screen.press("t").shows("^Threads")
    for row in top(work, dump, "--by", "thread"):
        assert any(line.split() == [row["total"], "[x]", *row["name"].split()] for line in listed)
    lines = go_to(screen, "worker").press("Enter").shows("in thread worker")
    assert calls(lines) == {"extra": 9, "plugin": 10}
    assert rows(lines) == top(work, dump, "--thread", "worker")
    screen.press("t").shows(r"\[ \] puppet")
    assert calls(screen.press("g", "Space", "Enter").shows("^Functions")) == CALLS
    screen.press("b").shows("in thread worker")


def test_on_cpu_time_leaves_waiting_out(work, browse):
    play(work, "alpha{ sleep:100000 } beta{ spin:5000 }", "--cpu")
    if work.fprof("top", "--on-cpu", status=None).returncode:
        pytest.skip("this kernel does not allow record --cpu")
    screen = browse(height=60)
    assert "[blocked]" in names(screen.shows("Functions"))
    lines = screen.press("w").shows("with --on-cpu")
    assert "[blocked]" not in names(lines)
    assert rows(lines)[:2] == top(work, "--on-cpu")[:2]
    screen.press("w").shows(r"\[blocked\]")


def test_on_cpu_time_needs_a_recording_of_it(browse, dump):
    screen = browse(dump)
    assert calls(screen.press("w").shows("use record --cpu")) == CALLS
    screen.press("q").shows("ended with 0")


def test_from_a_function_into_its_slowest_call(work, browse):
    play(work, """alpha{ beta{ } } alpha{ beta{ sleep:100000 } }
        thread:worker alpha{ delta{ get_one{ sleep:300000 } get_one{ } } } } alpha{ extra{ } }""")
    screen = go_to(browse(width=80, height=24), "alpha")
    lines = screen.press("s").shows("^Slowest calls of alpha\n4 calls$")
    listed = [line.split() for line in lines[HEADING + 2:HEADING + 6]]
    assert nanoseconds(listed[0][0]) >= 300_000_000 and listed[0][3] == "get_one"
    assert nanoseconds(listed[1][0]) >= 100_000_000 and listed[1][3] == "beta"
    printed = work.fprof("slowest", "alpha").stdout
    assert [tuple(call[:3]) for call in listed] == re.findall(
        r"(\S+) (\S+s)\.\.\S+ +(\d+) alpha", printed)
    assert re.search(r"^ +> delta \S+ > get_one \(2 calls\) \S+$", printed, re.M)[0] in lines

    inside = screen.press("Enter").shows("^Call tree in alpha: 4 calls")
    assert calls(inside) == {"- alpha": 1, "  - delta": 1, "      get_one": 2}
    assert "worker" in inside[0] and f"The call ran for {listed[0][0]}" in str(inside)
    inside = screen.press("b", "j", "Enter").shows("^Call tree in alpha: 2 calls")
    assert calls(inside) == {"- alpha": 1, "    beta": 1}
    screen.press("b", ">").shows("↑start")
    assert calls(screen.press("G", "Enter", "+").shows("^Call tree")) == {
        "- alpha": 1, "    extra": 1}


def test_into_the_slowest_span(work, browse):
    play(work, "begin:job alpha{ } end begin:job beta{ sleep:100000 } end delta{ }")
    screen = go_to(browse(), "job")
    screen.press("s").shows("^Slowest calls of job.*\n2 calls$")
    assert list(calls(screen.press("Enter").shows("^Call tree in job")))[1:] == ["    beta"]


def test_source(work, browse):
    source = work.write("a.c", "// filler\n" * 99 + "void deep(void) {\n\t// \x1b[2J 漢\0!\n}\n"
                               "int main(void) { deep(); }\n")
    work.record(source)
    screen = go_to(browse(), "deep")
    lines = screen.press("v").shows("Source of deep")
    assert lines[HEADING].endswith("a.c:100") and "changed" not in str(lines)
    assert "101          // \\x1b[2J 漢\\x00!" in lines
    screen.is_on(r"^100> void deep")
    screen.press("/", "int main", "Enter").is_on("^103 ")
    source.write_text("// shorter\n")
    screen.press("b", "v").shows("changed since the recording")
    source.unlink()
    screen.press("b", "v").shows("No such file .*--source-map")
    os.mkfifo(source)
    screen.press("v").shows("not a regular file")


def test_warnings_stay_in_sight(work, browse):
    play(work, "alpha{ beta{ } abort", "--skip", "beta")
    screen = browse("--hide", "nothing_at_all", width=80, height=24)
    screen.shows(r"^Warning: .*\(i: 2 more\)$")
    notes = " ".join(screen.press("i").shows("^Notes"))
    assert all(word in notes for word in ("nothing_at_all", "skipped", "SIGABRT", "overhead"))
    screen.press("q").shows("fprof: warning: --hide 'nothing_at_all' matches nothing")


def test_nothing_selected(browse, dump):
    screen = browse(dump, "--focus", "nothing_at_all")
    screen.shows(r"\(none\)")
    screen.press("j", "G", "f").shows("No function is under the cursor")
    screen.press("Tab", "j", "G", "l", "+", ">", "/", "a", "Enter").shows("Nothing here matches")
    screen.press("q").shows("ended with 0")


def test_the_keys_fit_80_by_24(browse, dump):
    screen = browse(dump, width=80, height=24)
    assert calls(screen.shows("Functions")) == CALLS
    lines = screen.press("?").shows("^Keys")
    assert re.search(r"^↑ ↓ .*^q +quit$", "\n".join(lines), re.M | re.S) and "…" not in str(lines)
    screen.press("?").shows("^Functions")


def test_resizing(browse, dump):
    screen = go_to(browse(dump, before="COLUMNS=120 LINES=30"), "plugin")
    for width, height in (50, 9), (200, 50), (80, 24):
        screen.resize(width, height)
        screen.until(lambda lines: len(lines) == height and len(lines[-1]) == width
                     and lines[-1].endswith("q quit"))
        screen.is_on(" 10 .*plugin$")
    screen.resize(20, 3)
    screen.shows("Too small")
    screen.resize(1, 1)
    screen.press("Tab", "NPage", "c", "?", "j", "?", "b", "Tab").resize(120, 30)
    assert calls(screen.shows("^Functions(.|\n)*q quit")) == CALLS


def test_a_deep_tree_keeps_its_names_on_the_screen(work, browse):
    play(work, "alpha{ beta{ " * 500 + "delta{ }" + " } }" * 500)
    screen = browse(width=80, height=24).press("Tab", "/", "delta", "Enter")
    screen.is_on(" delta$")
    # Of 19 lines, the last is at depth 1001.
    screen.shows("name, from depth 983$")


@pytest.mark.parametrize("setting, has_color", [("", True), ("NO_COLOR=1", False)])
def test_color(browse, dump, setting, has_color):
    screen = browse(dump, before=setting)
    screen.is_on("alpha")
    assert bool(re.search(r"\x1b\[([\d;]*;)?[34][0-8]", "".join(screen.lines("-e")))) == has_color


def columns(text):
    return sum(2 if unicodedata.east_asian_width(c) == "W" else 1 for c in text)


def test_wide_characters(work, browse):
    name = "関数" * 30
    work.record(work.write("a.c", f"void leaf(void) {{}} void {name}(void) {{ leaf(); }}"
                                  f"void 親(void) {{ {name}(); }} int main(void) {{ 親(); }}"))
    screen = browse(width=80, height=24)
    screen.press("/", "数", "Enter").is_on(" …[関数]+$")
    screen.press("Enter").shows("callees of …")
    for side in "親", "leaf":
        lines = screen.press("/", side, "Enter", "Enter").shows(f"callees of {side}")
        assert {columns(line.split("│")[0]) for line in lines[HEADING + 1:-FOOT]} == {40}
        assert "関数" in lines[HEADING + 2]
        screen.press("b")


HOSTILE = "\x1b]2;pwned\x07\x1b[2J\n\x9b\udcff%s%n\u202e"
SPELLED_OUT = r"\x1b]2;pwned\x07\x1b[2J\x0a\xc2\x9b\xff%s%n\xe2\x80\xae"


def test_hostile_names_stay_text(work, browse):
    play(work, [f"thread:{HOSTILE[:10]}", f"begin:{HOSTILE}", "alpha{", "}", "end", "}"])
    screen = browse(width=200)
    screen.press("/", "pwned", "Enter").is_on(re.escape(SPELLED_OUT))
    for keys, title in [("Tab", "Call tree"), ("f", "Call tree in"), ("v", "have a source"),
                        ("c", "callees of")]:
        assert SPELLED_OUT in "".join(screen.press(keys).shows(title))
    assert SPELLED_OUT[:16] in "".join(screen.press("t").shows("^Threads"))
    assert "pwned" not in screen.property("pane_title")


# The shell outlives the browser, and then says whether the terminal's modes are as they were.
WATCHED = """trap : INT; echo before; modes=$(stty -g); ulimit -c 0
    export ASAN_OPTIONS=handle_segv=0:handle_sigbus=0
    sh -c 'echo $$ > pid; exec fprof browse {}'; status=$?
    [ "$(stty -g)" = "$modes" ] && echo same modes; (exit $status)"""


def assert_restored(screen, status):
    lines = screen.shows(f"ended with {status}$")
    assert lines[0] == "before" and "same modes" in lines and "Functions" not in lines
    assert [screen.property(name) for name in ("alternate_on", "cursor_flag", "keypad_flag")] == [
        "0", "1", "0"]


@pytest.mark.parametrize("key, status", [("q", 0), ("C-c", 128 + signal.SIGINT)])
def test_keys_that_end_it_restore_the_terminal(terminal, dump, key, status):
    screen = terminal(WATCHED.format(dump))
    screen.shows("q quit")
    assert screen.property("alternate_on") == "1"
    assert_restored(screen.press(key), status)


@pytest.mark.parametrize("name", "TERM HUP QUIT USR1 SEGV BUS ABRT".split())
def test_signals_restore_the_terminal(work, terminal, dump, name):
    screen = terminal(WATCHED.format(dump))
    screen.shows("q quit")
    number = signal.Signals[f"SIG{name}"]
    os.kill(int((work / "pid").read_text()), number)
    assert_restored(screen, 128 + number)


def test_suspending_gives_the_terminal_back(terminal, dump):
    screen = terminal(f"set -m; fprof browse {dump}; echo suspended; read line; fg")
    screen.shows("q quit")
    screen.press("C-z").shows("^suspended")
    assert screen.property("alternate_on") == "0"
    screen.press("Enter").shows("q quit")
    screen.press("q").shows("ended with 0")


def test_it_ends_with_its_terminal_even_under_nohup(work, terminal, dump):
    screen = terminal(f"trap '' HUP; echo $$ > pid; exec fprof browse {dump}")
    screen.shows("q quit")
    screen.tmux("kill-server")
    wait_until(lambda: state_of(int((work / "pid").read_text())) == "Z")


def test_the_dump_may_come_on_standard_input(browse, dump):
    screen = browse("-", before=f"cat {dump} |")
    lines = screen.press("t", "/", "worker", "Enter", "Enter").shows("in thread worker")
    assert calls(lines) == {"extra": 9, "plugin": 10}


def test_it_refuses_without_a_terminal(work, dump):
    done = work.fprof("browse", dump, status=1)
    assert "needs a terminal" in done.stderr and "fprof top" in done.stderr and not done.stdout


@pytest.mark.parametrize("command, reason", [
    ("TERM=dumb fprof browse", "cannot move its cursor"),
    ("TERM=no-such-kind fprof browse", "does not know the terminal 'no-such-kind'"),
    ("TERM= fprof browse", "set TERM"),
    ("setsid -w fprof browse < /dev/null", "none to read keys from"),
    ("fprof browse missing.out", "missing.out"),
])
def test_it_refuses_what_it_cannot_use(terminal, dump, command, reason):
    assert reason in "".join(terminal(f"{command} {dump}").shows("ended with 1"))
