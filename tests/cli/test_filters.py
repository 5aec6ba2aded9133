"""The filters, against a naive model that works on the whole tree of a run's calls."""
import fnmatch
import random
from collections import Counter
from dataclasses import replace

import pytest

from support import reports
from support.perfetto import perfetto
from support.puppet import FUNCTIONS, play

PATTERNS = [*FUNCTIONS, "main", "get_*", "*a", "?e*", "[ab]*", "phase"]
PLACES = {
    ("--hide-file", "extra.c"): {"extra"},
    ("--hide-file", "puppet/p*.c"): {*FUNCTIONS, "main"} - {"extra"},
    ("--hide-module", "libplugin*"): {"plugin"},
}
HIDDEN = "[hidden]"


def random_calls(rng, depth):
    words = []
    for _ in range(rng.randint(0 if depth else 3, 3 if depth < 5 else 0)):
        is_span = rng.random() < 0.1
        words += ["begin:phase" if is_span else rng.choice(FUNCTIONS) + "{", "spin:1"]
        words += [*random_calls(rng, depth + 1), "end" if is_span else "}", "spin:1"]
    return words


class Filters:
    """A random choice of filters: their options, and what they ought to do."""

    def __init__(self, rng, calls, thread_names):
        self.options = []
        self.names = {"--focus": None, "--exclude": set(), "--hide": set()}
        self.window, self.tracks = (0, 10**18), set(thread_names)
        for kind in rng.sample([*self.names, "place", "time", "thread"], rng.choice([1, 1, 2, 4])):
            if kind in self.names:
                self.names[kind] = self.names[kind] or set()
                for pattern in rng.sample(PATTERNS, rng.randint(1, 2)):
                    self.options += [kind, pattern]
                    self.names[kind] |= set(fnmatch.filter([*FUNCTIONS, "main", "phase"], pattern))
            elif kind == "place":
                place = rng.choice(list(PLACES))
                self.options += place
                self.names["--hide"] |= PLACES[place]
            elif kind == "time":
                moments = {ns for call in calls for ns in (call.start_ns, call.end_ns)}
                edges = [ns + 100 for ns in sorted(moments) if ns + 100 not in moments]
                self.window = sorted(rng.sample(edges, 2))
                self.options += ["--time", "%dns..%dns" % tuple(self.window)]
            else:
                self.tracks = set(rng.sample(sorted(thread_names), 2))
                for track in sorted(self.tracks):
                    self.options += ["--thread", rng.choice([thread_names[track], track[1]])]

    def apply(self, calls, is_focused=False, has_caller=False):
        kept = []
        for call in calls:
            start, end = max(call.start_ns, self.window[0]), min(call.end_ns, self.window[1])
            if start > end or call.name in self.names["--exclude"] or call.track not in self.tracks:
                continue
            call, focus = replace(call, start_ns=start, end_ns=end), self.names["--focus"]
            if not is_focused and focus is not None and call.name not in focus:
                kept += self.apply(call.children)
            elif call.name not in self.names["--hide"]:
                kept.append(replace(call, children=self.apply(call.children, True, True)))
            else:
                callees = self.apply(call.children, True, True)
                kept += callees
                if not has_caller:
                    rest = call.duration_ns - sum(callee.duration_ns for callee in callees)
                    kept.append(replace(call, name=HIDDEN, start_ns=end - rest, children=[]))
        return kept


def flatten(calls, above=()):
    for call in calls:
        yield (*above, call.name), call
        yield from flatten(call.children, (*above, call.name))


def check_profile(work, options, expected):
    calls, totals = Counter(), Counter()
    for path, call in flatten(expected):
        calls[";".join(path)] += call.name != HIDDEN
        totals[";".join(path)] += call.duration_ns
    profile = work.profile("--raw-times", *options)
    assert profile.paths() == calls
    assert profile.paths("total_ns") == pytest.approx(totals, abs=10, rel=0.002)
    assert all(0 <= node["self_ns"] <= node["total_ns"] for node in work.profile(*options).tree)


def check_timelines(work, options, expected):
    drawn = [(call.track, call.name, len(path) - 1, call.start_ns, call.end_ns)
             for path, call in flatten(expected) if call.name != HIDDEN]
    for events in reports.chrome(work, *options)["traceEvents"], perfetto(work, *options).events:
        assert [(s.track, s.name, s.depth, s.start_ns, s.end_ns)
                for s in reports.slices_of(events)] == drawn
    entries = [line for line in reports.replay(work, *options) if "}" not in line]
    assert [line.removesuffix(" {") for line in entries] == [
        "  " * depth + name for _, name, depth, _, _ in sorted(drawn, key=lambda call: call[3])]


@pytest.mark.parametrize("seed", range(6))
def test_filters_agree_with_a_naive_model(work, seed):
    rng = random.Random(seed)
    script = random_calls(rng, 0)
    for name in "first", "second":
        script += [f"thread:{name}", *random_calls(rng, 0), "}"]
    events = reports.chrome(play(work, script))["traceEvents"]
    calls = reports.slices_of(events)
    entries = [word for word in script if word.endswith("{") or word.startswith("begin:")]
    assert [call.name for call in calls] == [
        "main", *(word.removeprefix("begin:").removesuffix("{") for word in entries)]
    thread_names = {(event["pid"], event["tid"]): event["args"]["name"]
                    for event in events if event["name"] == "thread_name"}
    for _ in range(25):
        filters = Filters(rng, calls, thread_names)
        print(*filters.options)
        expected = filters.apply([call for call in calls if not call.depth])
        check_profile(work, filters.options, expected)
        check_timelines(work, filters.options, expected)


@pytest.fixture(scope="module")
def small(module_work):
    return play(module_work, "alpha{ get_one{ } } thread:worker beta{ } }")


@pytest.mark.parametrize("options, hint", [
    (["--focus", "alhpa"], "did you mean alpha"),
    (["--hide", "mian"], "did you mean main"),
    (["--exclude", "GET_*"], "did you mean get_one"),
    (["--hide-file", "pupet.c"], "did you mean puppet.c"),
    (["--thread", "wroker"], "did you mean worker"),
    (["--pid", "1"], "`fprof info` lists the processes"),
    (["--time", "1000s.."], "the last event is at"),
])
def test_a_filter_that_matches_nothing_is_explained(small, options, hint):
    (warning,) = small.fprof("top", *options).stderr.splitlines()
    assert options[0] in warning and hint in warning


@pytest.mark.parametrize("command", [
    ["top"], ["tree"], ["tree", "--callers"], ["replay"], ["replay", "--tail", "3"], ["info"],
    ["top", "--by", "thread", "--columns", "all"], ["diff", "fprof.out", "fprof.out"],
    *(["convert", "--to", name]
      for name in ("callgrind", "json", "csv", "folded", "flamegraph", "chrome", "perfetto")),
], ids=" ".join)
@pytest.mark.parametrize("options", [["--exclude", "*"], ["--thread", "none"]], ids=" ".join)
def test_every_output_copes_with_no_calls_left(small, command, options):
    assert b"alpha" not in small.fprof(*command, *options, text=False).stdout


def test_pid_picks_one_of_several_dumps(work):
    play(work, "alpha{ }", "-o", "a")
    play(work, "beta{ }", "-o", "b")
    pid = reports.slices(work, "b")[0].track[0]
    assert work.profile("a", "b", "--pid", pid).calls() == {"main": 1, "beta": 1}


def test_hiding_the_library_keeps_the_comparator_and_the_total(work):
    work.record(work.write("sort.cpp", """
        #include <algorithm>
        namespace shop { bool cheaper(int a, int b) { return a < b; } }
        int main() { int prices[] = {3, 1, 2}; std::sort(prices, prices + 3, shop::cheaper); }
    """))
    whole, hidden = work.profile(), work.profile("--hide", "std::*", "--hide", "__gnu_cxx::*")
    assert hidden.paths()["main;shop::cheaper"] == whole.function("shop::cheaper")["calls"]
    assert hidden.total_ns == whole.total_ns
    assert list(work.profile("--focus", "shop::cheaper(int, int)").calls()) == ["shop::cheaper"]
    for row in reports.top(work, "-n", "0", env={"COLUMNS": "72"}):
        assert work.fprof("top", "--focus", row["name"]).stderr == ""


def test_hiding_in_a_deep_stack(work):
    rng = random.Random(1)
    names = [rng.choice(["alpha", "beta"]) for _ in range(200)]
    play(work, [*(name + "{" for name in names), *["}", "delta{", "}"] * len(names)])
    depths = Counter(names[:depth].count("beta") for depth in range(len(names)))
    expected = {"main" + ";beta" * depth: 1 for depth in range(names.count("beta") + 1)}
    expected |= {"main" + ";beta" * depth + ";delta": count for depth, count in depths.items()}
    assert work.profile("--hide", "alpha").paths() == expected
