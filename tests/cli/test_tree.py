import random
import re

import pytest

from support.puppet import FUNCTIONS, play
from support.reports import table, tree
from support.workspace import Workspace

MILLION = 1_000_000


def bush(rng, depth):
    if not depth:
        return f"spin:{rng.choice([1, 5, 50])}"
    return " ".join(f"{name}{{ {bush(rng, depth - 1)} }}" for name in rng.sample(FUNCTIONS, 5))


def assert_sums(root):
    for branch in root.walk():
        if "…" not in branch.name:
            parts = branch.self_ns + sum(child.total_ns for child in branch.children)
            assert parts == pytest.approx(branch.total_ns, rel=0.011, abs=1), branch.name
        shown = [child.total_ns for child in branch.children if not child.name.startswith("…")]
        assert shown == sorted(shown, reverse=True)


@pytest.fixture(scope="module")
def bushy(module_work):
    return play(module_work, bush(random.Random(1), 4))


def test_the_default_fits_a_few_screens_and_keeps_the_sums(bushy):
    root = tree(bushy)
    names = [branch.name for branch in root.walk()]
    assert 10 < len(names) <= 82
    assert any(re.fullmatch(r"… \d more", name) for name in names) and "… 1 more" not in names
    assert_sums(root)


def test_min_percent(bushy):
    everything = tree(bushy, "--min-percent", "0")
    assert sum(branch.calls for branch in everything.walk()) == 1 + 5 + 25 + 125 + 625
    assert_sums(everything)
    some = tree(bushy, "--min-percent", "2%")
    assert_sums(some)
    assert min(float(b.percent[:-1]) for b in some.walk() if not b.name.startswith("…")) >= 2


def test_depth(bushy):
    (main,) = tree(bushy, "--depth", "2").children
    assert [(child.calls, child.children) for child in main.children] == [(1, [])] * 5


def test_callers_and_their_shares(work):
    play(work, "alpha{ delta{ extra{ spin:900 } } delta{ } } beta{ delta{ spin:300 } }")
    root = tree(work, "--callers", "--focus", "delta")
    assert root.shape() == {
        ("delta", 3): {("alpha", 2): {("main", 2): {}}, ("beta", 1): {("main", 1): {}}}}
    totals = work.profile().paths("total_ns")
    for caller in root.children[0].children:
        assert caller.total_ns == pytest.approx(totals[f"main;{caller.name};delta"], rel=0.005)
    by_self = {branch.name: branch.total_ns for branch in tree(work, "--callers").children}
    assert by_self == pytest.approx(
        {function["name"]: function["self_ns"] for function in work.profile().functions}, rel=0.005)


def test_direct_recursion_is_one_line(work):
    play(work, "alpha{ " * 50 + "beta{ } } " * 50)
    assert tree(work).shape() == {("main", 1): {("alpha (50 deep)", 50): {("beta", 50): {}}}}
    assert_sums(tree(work))
    assert tree(work, "--depth", "3").shape() == {
        ("main", 1): {("alpha", 1): {("alpha", 1): {}, ("beta", 1): {}}}}


def test_shallow_mutual_recursion_is_spelled_out(work):
    play(work, "alpha{ beta{ " * 3 + "} " * 6)
    assert [branch.name for branch in tree(work).walk()] == ["main", *["alpha", "beta"] * 3]


@pytest.fixture(scope="module")
def deep(tmp_path_factory):
    work = Workspace(tmp_path_factory.mktemp("deep"))
    return play(work, ["thread:deep", *["alpha{", "beta{"] * (MILLION // 2), "delta{", "spin:99",
                       "}", *["}"] * MILLION, "extra{", "}", "}"])


def test_deep_mutual_recursion_hides_neither_callees_nor_siblings(deep):
    cycle = (f"alpha +1 (cycle, {MILLION - 2} deep)", MILLION - 2)
    root = tree(deep, "--thread", "deep")
    assert root.shape() == {
        ("alpha", 1): {("beta", 1): {cycle: {("delta", 1): {}}}}, ("extra", 1): {}}
    assert_sums(root)


def test_callers_get_through_deep_mutual_recursion(deep):
    names = [branch.name for branch in tree(deep, "--callers", "--focus", "delta").walk()]
    assert names == ["delta", "beta", "alpha", f"beta +1 (cycle, {MILLION - 2} deep)"]


@pytest.mark.parametrize("command", [
    "top --columns all", "tree --callers", "tree --depth 5", "info", "diff fprof.out fprof.out",
    "replay --tail 2", "convert --to callgrind", "convert --to csv", "convert --to flamegraph",
])
def test_a_million_frames_make_a_short_report(deep, command):
    done = deep.fprof(*command.split())
    assert 3 < len(done.stdout.splitlines()) < 400 and done.stderr == ""


@pytest.mark.parametrize("command, pattern, count", [
    ("replay", "alpha {", MILLION // 2),
    ("convert --to json", '"name": "alpha"', MILLION // 2 + 1),
    ("convert --to chrome --budget 0", '"name":"alpha"', MILLION),
    ("convert --to perfetto", "delta", 1),
])
def test_a_million_frames_are_listed_in_full(deep, command, pattern, count):
    done = deep.run("bash", "-o", "pipefail", "-c", f"fprof {command} | grep -acF '{pattern}'")
    assert int(done.stdout) == count


def test_folded_stacks_keep_each_self_time_at_any_depth(deep):
    done = deep.fprof("convert", "--to", "folded")
    self_ns = dict.fromkeys(["main", "alpha", "beta", "delta", "extra"], 0)
    for line in done.stdout.splitlines():
        name, ns = line.rpartition(";")[2].split()
        self_ns[name] += int(ns)
    assert self_ns == {name: int(row["self_ns"]) for name, row in table(deep).items()}
    assert ";[deeper];delta " in done.stdout and f"{MILLION + 1} deep" in done.stderr
