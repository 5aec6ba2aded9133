import math
import random
import re

import pytest

from support import reports
from support.puppet import play
from support.reports import nanoseconds, table, top


@pytest.fixture(scope="module")
def mixed(module_work):
    rng = random.Random(1)
    calls = " ".join(f"beta{{ spin:{rng.lognormvariate(2, 1.5):.1f} }}" for _ in range(500))
    return play(module_work, f"""
        alpha{{ {calls} }} delta{{ delta{{ delta{{ spin:500 }} }} }} extra{{ plugin{{ spin:900 }} }}
        thread:worker get_one{{ }} get_one{{ sleep:60000 }} get_one{{ }} }}""")


def test_figures_follow_from_the_calls(mixed):
    calls, rows = reports.slices(mixed), table(mixed, "--raw-times", "--columns", "all")
    assert set(rows) == {call.name for call in calls}
    for name, row in rows.items():
        own = [call for call in calls if call.name == name]
        lengths = sorted(call.duration_ns for call in own)
        expected = {
            "self_ns": sum(lengths) - sum(c.duration_ns for call in own for c in call.children),
            "total_ns": lengths[-1] if name == "delta" else sum(lengths),
            "avg_ns": sum(lengths) / len(own), "min_ns": lengths[0], "max_ns": lengths[-1],
        }
        assert int(row["calls"]) == len(own)
        for column, ns in expected.items():
            assert int(row[column]) == pytest.approx(ns, abs=10, rel=0.005), (name, column)
        for percent in 50, 90, 99:
            exact = lengths[math.ceil(len(own) * percent / 100) - 1]
            assert int(row[f"p{percent}_ns"]) == pytest.approx(exact, abs=2, rel=0.05)


def test_the_table_is_the_csv_in_human_units(mixed):
    exact, rows = table(mixed), top(mixed)
    assert list(rows[0]) == "self self% total total% calls avg min max name".split()
    assert [row["name"] for row in rows] == list(exact)
    for row in rows:
        for column in "self", "total", "avg", "min", "max":
            ns = int(exact[row["name"]][column + "_ns"])
            assert nanoseconds(row[column]) == pytest.approx(ns, rel=0.005)
    assert sum(float(row["self%"][:-1]) for row in rows) == pytest.approx(100, abs=0.5)


@pytest.mark.parametrize("column", "self total calls avg min max p50 p90 p99 greatest".split())
def test_amounts_sort_downwards(mixed, column):
    key = column if column == "calls" else column + "_ns"
    values = [int(row[key]) for row in table(mixed, "--sort", column).values()]
    assert values == sorted(values, reverse=True)


@pytest.mark.parametrize("column", ["name", "file", "module", "when"])
def test_text_and_moments_sort_upwards(mixed, column):
    values = [row[column] for row in table(mixed, "--sort", column).values()]
    assert values == sorted(values)


def test_rows_that_are_left_out_are_counted(mixed):
    assert len(top(mixed, "-n", "2")) == 2
    assert "… 5 more" in mixed.fprof("top", "-n2").stdout


def test_the_slowest_call_can_be_replayed(mixed):
    (row,) = top(mixed, "--focus", "get_one", "--columns", "max,when,thread", "--raw-times")
    done = mixed.fprof("replay", "--time", row["when"], "--thread", row["thread"])
    (line,) = [line.split() for line in done.stdout.splitlines() if "get_one" in line]
    assert line[1:] == [row["thread"], row["max"], "get_one"]
    assert nanoseconds(row["max"]) >= 60e6


@pytest.mark.parametrize("kind, calls", [
    ("file", {"puppet.c": 508, "extra.c": 1, "plugin.c": 1}),
    ("module", {"puppet": 509, "libplugin.so": 1}),
    ("thread", {"puppet": 507, "worker": 3}),
    ("process", {"puppet": 510}),
])
def test_grouping(mixed, kind, calls):
    rows = table(mixed, "--by", kind, "--columns", "self,calls")
    assert {name.split("/")[-1].split()[0]: int(row["calls"])
            for name, row in rows.items()} == calls
    assert sum(int(row["self_ns"]) for row in rows.values()) == mixed.profile().total_ns


@pytest.mark.parametrize("command", ["top", "tree"])
def test_per_thread(mixed, command):
    main, worker = mixed.fprof(command, "--per-thread").stdout.split("\n\n")
    assert "507 calls" in main and "get_one" not in main
    assert re.search(r"3 calls, \S+ in thread worker", worker) and "alpha" not in worker


def test_the_summary_is_one_line_that_names_a_waiting_thread(work):
    play(work, "thread:sleeper alpha{ sleep:50000 } }")
    assert re.search(r"mostly waiting: puppet \(\d+\), sleeper", work.fprof("top").stdout)
    summary, heading = work.fprof("top", env={"COLUMNS": "80"}).stdout.splitlines()[:2]
    assert re.search(r"puppet: 2 calls, \S+ in 2 threads; mostly waiting: puppet", summary)
    assert heading.split()[0] == "self"
    summary = work.fprof("top", env={"COLUMNS": "68"}).stdout.splitlines()[0]
    assert re.search(r"2 calls, \S+; mostly waiting: puppet \(\d+\) \+1 more$", summary)


def test_least_mean_and_greatest_across_processes(work):
    ranks = [f"fprof.out.rank{rank}" for rank in range(3)]
    for rank, name in enumerate(ranks):
        play(work, f"alpha{{ spin:{1000 + 3000 * rank} }}" + " beta{ spin:9 }" * rank, "-o", name)
    totals = [work.profile(name).function("alpha")["total_ns"] for name in ranks]
    rows = table(work, "--columns", "least,mean,greatest")
    assert [int(rows["alpha"][f"{column}_ns"]) for column in ("least", "mean", "greatest")] == [
        min(totals), sum(totals) // 3, max(totals)]
    assert rows["beta"]["least_ns"] == "0"
    assert {"least", "mean", "greatest"} <= set(top(work, env={"COLUMNS": "80"})[0])


@pytest.mark.parametrize("width", [40, 60, 80])
@pytest.mark.parametrize("command", ["top", "tree", "diff fprof.out fprof.out"])
def test_tables_fit_the_terminal(mixed, command, width):
    text = mixed.fprof(*command.split(), env={"COLUMNS": str(width)}).stdout
    assert max(map(len, text.splitlines())) <= width
    assert "plugin" in text


def test_a_narrow_terminal_keeps_the_columns_that_were_asked_for(mixed):
    row = top(mixed, "--sort", "max", "--columns", "+p99,when", env={"COLUMNS": "80"})[0]
    assert {"max", "p99", "when"} <= set(row) and "min" not in row


def test_long_names_keep_their_point(work):
    work.record(work.write("long.cpp", """
        namespace an_outer_namespace::an_inner_namespace {
        template <class T> struct box {
            template <class U> void put(U) {}
            template <class U> void put(U, U) {}
        };
        }
        int main() {
            an_outer_namespace::an_inner_namespace::box<unsigned long long> box;
            box.put(1), box.put(1.0), box.put(1, 2);
        }"""), "-std=c++17")

    def names(width, *options):
        rows = top(work, "--columns", "calls", *options, env={"COLUMNS": str(width)})
        return {row["name"] for row in rows} - {"main"}

    assert names(40) == {"…box::put (long.cpp:4) ×2", "…box::put (long.cpp:5)"}
    assert "…box<…>::put<…>(int, int)" in names(40, "--names", "full")


def test_overhead_is_subtracted_exactly(work):
    play(work, "alpha{ " + "beta{ delta{ } } " * 20000 + "}")
    raw, net = work.profile("--raw-times"), work.profile()
    subtracted_ns = net.document["subtracted_ns"]
    assert subtracted_ns > 40000
    assert net.total_ns + subtracted_ns == pytest.approx(raw.total_ns, abs=100)
    for node in net.tree:
        assert 0 <= node["self_ns"] <= raw.total_ns
        assert node["total_ns"] == node["self_ns"] + sum(
            net.tree[child]["total_ns"] for child in node["children"])
    said = re.search(r"(\S+) of recording overhead", work.fprof("top").stdout)[1]
    assert nanoseconds(said) == pytest.approx(subtracted_ns, rel=0.005)
    assert "subtracted" not in work.fprof("top", "--raw-times").stdout


TINY_CALLS = """
    #include <pthread.h>
    static volatile int sink;
    static void once(void) {}
    static void tiny_step(void) { sink++; }
    static void *work(void *unused) {
        for (int i = 0; i < 5000000; i++)
            tiny_step();
        return unused;
    }
    int main(void) {
        pthread_t thread;
        pthread_create(&thread, 0, work, 0);
        return once(), pthread_join(thread, 0);
    }"""


@pytest.mark.parametrize("clock", ["precise", "sampled"])
def test_tiny_calls_get_advice_even_while_main_waits(work, clock):
    work.record(work.write("tiny.c", TINY_CALLS), "-O2", options=["--clock", clock])
    text = work.fprof("top").stdout
    assert "Hooks dominate" in text and "$(fprof flags" in text and "--max-overhead 5%" in text
    assert "sampled" not in text.split("Hooks dominate")[1]


def test_long_calls_get_no_advice(mixed):
    assert "Hooks dominate" not in mixed.fprof("top").stdout


def test_the_longest_call_agrees_with_its_interval(work):
    play(work, "alpha{ " + "beta{ } " * 50000 + "}")
    (call,) = [call for call in reports.slices(work, "--hide", "beta") if call.name == "alpha"]
    row = table(work, "--columns", "max,p50,when")["alpha"]
    assert [*map(nanoseconds, row["when"].split(".."))] == [call.start_ns, call.end_ns]
    assert int(row["max_ns"]) == int(row["p50_ns"]) == call.duration_ns
    assert int(table(work, "--sort", "max")["alpha"]["max_ns"]) == call.duration_ns
    assert "true lengths" in work.fprof("top", "--sort", "max").stdout
    alpha = work.profile().function("alpha")
    assert alpha["max_ns"] == alpha["total_ns"] < call.duration_ns


def test_a_row_below_the_resolution_is_marked(work):
    script = "alpha{ sleep:300000 } " + "beta{ } " * 100
    play(work, script, "--clock", "sampled", "--tick", "20ms")
    rows = {row["name"]: row for row in top(work, "--columns", "+p50,when")}
    assert rows["beta"]["self"].startswith("~") and not rows["alpha"]["self"].startswith("~")
    assert [rows["beta"][column] for column in ("calls", "min", "p50")] == ["100", "?", "?"]
    assert nanoseconds(rows["alpha"]["min"]) > 100e6
    assert table(work)["beta"]["min_ns"] == ""
    profile = work.profile()
    assert profile.document["resolution_ns"] == 20e6 and "min_ns" in profile.function("beta")
    assert re.search(r" \? +beta", work.fprof("replay").stdout)
