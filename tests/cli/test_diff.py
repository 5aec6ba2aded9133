import pytest

from support.puppet import play
from support.reports import nanoseconds


def changes(work, *arguments):
    rows = [line.split(None, 6) for line in work.fprof("diff", *arguments).stdout.splitlines()[2:]]
    return {row[6]: row[:6] for row in rows}


@pytest.fixture(scope="module")
def runs(module_work):
    play(module_work, "alpha{ spin:100 } " * 20 + "beta{ } " * 100 + "delta{ }")
    return play(module_work, "alpha{ sleep:20000 } " * 21 + "beta{ } " * 90 + "extra{ }",
                flags=("-O1",))


def test_the_last_two_runs_are_compared_across_a_rebuild(runs):
    rows = changes(runs)
    assert {name: row[4:] for name, row in rows.items()} == {
        "main": ["0", "0%"], "alpha": ["+1", "+5.0%"], "beta": ["-10", "-10%"],
        "delta": ["-1", "gone"], "extra": ["+1", "new"]}
    before = runs.profile("fprof.out.old").function("alpha")
    after = runs.profile().function("alpha")
    assert next(iter(rows)) == "alpha"
    assert nanoseconds(rows["alpha"][0].removeprefix("+")) == pytest.approx(
        after["self_ns"] - before["self_ns"], rel=0.005)
    assert next(iter(changes(runs, "--sort", "calls"))) == "beta"
    assert list(changes(runs, "--focus", "beta")) == ["beta"]


@pytest.mark.parametrize("gate, culprit", [
    ("calls>5%", None), ("calls > 4.9 %", "alpha went from 20 to 21"), ("total>10%", "the run"),
    ("self>10%", "alpha"),
])
def test_the_gate(runs, gate, culprit):
    done = runs.fprof("diff", "--fail-if", gate, status=3 if culprit else 0)
    assert culprit in done.stderr if culprit else done.stderr == ""


def test_new_functions_trip_the_gate_only_through_the_whole_run(work):
    play(work, "alpha{ }")
    play(work, "alpha{ } beta{ }")
    done = work.fprof("diff", "--fail-if", "calls>10%", status=3)
    assert "the run went from 2 to 3" in done.stderr and "beta" not in done.stderr


def test_overloads_keep_their_identity_when_lines_move(work):
    source = """
        template <class T> void put(T) {}
        template <class T> void put(T, T) {}
        template <class T> void put(T, T, T) {}
        int main() { put(1), put(1.), put(1, 1), put(1., 1.), put(1, 1), put(1, 1, 1); }"""
    work.record(work.write("moved.cpp", source))
    work.record(work.write("moved.cpp", "\n" + source))
    assert [row[4] for row in changes(work).values()] == ["0"] * 4


def test_one_dump_is_not_enough(work):
    play(work, "alpha{ }")
    assert "fprof.out.old" in work.fprof("diff", status=1).stderr
    assert "two dumps" in work.fprof("diff", "fprof.out", status=2).stderr


def test_namesakes_in_one_build_are_not_paired(work):
    for name in "one", "two":
        work.write(f"{name}.c", f"static void init(void) {{}} void {name}(void) {{ init(); }}")
    main = "void one(void), two(void); int main(int n, char **v) { n > 1 ? one() : two(); }"
    work.record(work.write("main.c", main), "one.c", "two.c")
    work.fprof("record", "./program", "one")
    lines = work.fprof("diff").stdout.splitlines()
    assert sorted(line.split()[5] for line in lines if line.endswith("init")) == ["gone", "new"]


def test_a_gate_that_cannot_be_judged_does_not_pass(work):
    play(work, "alpha{ }")
    play(work, "alpha{ }")
    gate = "diff", "--fail-if", "calls>5%"
    work.fprof(*gate)
    assert "leave no calls" in work.fprof(*gate, "--focus", "omega", status=1).stderr
    (work / "fprof.out").write_bytes((work / "fprof.out").read_bytes()[:-3])
    assert "it is incomplete" in work.fprof(*gate, status=1).stderr
