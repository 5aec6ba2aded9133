"""Which rows a rule of `diff --fail-if` is for, and several runs on each side."""
import pytest

# Calls `hot`, `rare` and `db::Table::get` as often as its arguments say.
PROGRAM = """
#include <cstdlib>
volatile int sink;
void leaf() { sink = 1; }
void hot() {}
void rare() {}
void only_if_asked() { leaf(); }
namespace db { struct Table { static void get() {} }; }
int main(int argc, char **argv) {
    for (int i = atoi(argv[1]); i; i--) hot();
    for (int i = atoi(argv[2]); i; i--) rare();
    for (int i = atoi(argv[3]); i; i--) db::Table::get();
    if (argc > 4) only_if_asked();
}
"""


@pytest.fixture(scope="module")
def dumps(module_work):
    """Gives a dump for each text of arguments."""
    module_work.compile(module_work.write("program.cpp", PROGRAM))

    def record(*runs, options=()):
        names = [f"{run} {' '.join(options)} #{index}" for index, run in enumerate(runs)]
        for name, run in zip(names, runs):
            if not (module_work / name).exists():
                module_work.fprof("record", "-o", name, *options, "./program", *run.split())
        return names
    return record


def rows(text):
    """{name: the cells of calls}"""
    heading, *lines = text.splitlines()[1:]
    start, cells = heading.index("name"), len(heading.split()) - 1
    return {line[start:]: line[:start].split()[-cells // 3:]
            for line in lines if len(line[:start].split()) == cells and not line[0].isalpha()}


@pytest.mark.parametrize("options, culprits", [
    (["calls>5%"], ["rare", "db::Table::get"]),
    (["calls>5%", "--ignore-below", "1%"], ["db::Table::get"]),
    (["calls>5%", "--ignore-below", "0.3"], ["rare", "db::Table::get"]),  # 404 of 112,405
    (["calls>5%", "--ignore-below", "20%"], []),
    (["calls>5% overall"], []),
    (["Calls > 2 %  OVERALL "], ["the run"]),
    (["calls>5% in hot"], []),
    (["calls>5% in rare"], ["rare"]),
    (["calls>5%\u00a0in Table::get "], ["db::Table::get"]),
    (["calls>20% in db::*"], []),
    (["calls>0 in *"], ["rare", "db::Table::get"]),
    (["calls>5% in hot", "--fail-if", "calls>2% overall"], ["the run"]),
], ids=str)
def test_where_a_rule_holds(module_work, dumps, options, culprits):
    pair = dumps("100000 4 10000", "100000 404 12000")
    done = module_work.fprof("diff", *pair, "--fail-if", *options, status=3 if culprits else 0)
    named = [line.split(" fails: ")[1].split(" went ")[0] for line in done.stderr.splitlines()]
    assert sorted(named) == sorted(culprits)


@pytest.mark.parametrize("pattern, cause", [
    ("hto", "matches no calls; did you mean hot?"), ("only_if_asked", "on both sides"),
])
def test_a_rule_with_no_row_does_not_pass(module_work, dumps, pattern, cause):
    pair = dumps("1 1 1", "1 1 1 more")
    gate = "--fail-if", f"calls>5% in {pattern}"
    assert cause in module_work.fprof("diff", *pair, *gate, status=1).stderr


def test_a_named_row_is_not_ignored_in_silence(module_work, dumps):
    pair = dumps("100000 4 10000", "100000 404 12000")
    done = module_work.fprof("diff", *pair, "--fail-if=calls>5% in rare", "--ignore-below=1%")
    assert "passes only because of --ignore-below" in done.stderr


@pytest.mark.parametrize("old, new, cells, status", [
    ([990, 1000, 1010], [1188, 1200, 1212], ["+200", "+20%", "±1.0%*"], 3),
    ([800, 1000, 1200], [960, 1200, 1440], ["+200", "+20%", "±20%"], 0),
    ([1000, 1000, 1000], [1040, 1040, 1040], ["+40", "+4.0%", "±0%*"], 0),
    ([1188, 1200, 1212], [990, 1000, 1010], ["-200", "-17%", "±1.0%*"], 0),
    ([990, 1000, 1010], [1200], ["+200", "+20%", "±1.0%*"], 3),
    ([1000], [1200], ["+200", "+20%"], 3),
], ids=["steady", "noisy", "small", "better", "one new", "one each"])
def test_a_change_must_pass_the_limit_and_stand_out(module_work, dumps, old, new, cells, status):
    before, after = (dumps(*(f"{count} 0 0" for count in side)) for side in (old, new))
    done = module_work.fprof(
        "diff", *before, "--versus", *after, "--fail-if", "calls>5%", status=status)
    assert rows(done.stdout)["hot"] == cells
    assert ("needs more runs" in done.stderr) == (cells[-1] == "±20%")


def test_a_run_without_a_row_counts_as_zero(module_work, dumps):
    before, after = dumps("1 0 0", "1 30 0", "1 0 0"), dumps("1 10 5", "1 10 5")
    found = rows(module_work.fprof("diff", *before, "--versus", *after).stdout)
    assert found["rare"][:2] == ["0", "0%"] and found["db::Table::get"] == ["+5", "new", "-"]


def test_any_incomplete_run_keeps_the_gate_from_passing(module_work, dumps):
    (whole,) = dumps("1 1 1")
    (module_work / "cut").write_bytes((module_work / whole).read_bytes()[:-3])
    done = module_work.fprof(
        "diff", whole, "cut", whole, "--versus", whole, "--fail-if", "calls>5%", status=1)
    assert "cannot judge cut" in done.stderr


@pytest.mark.parametrize("words", ["--versus a", "a b --versus", "--versus", "a b c"])
def test_both_sides_are_needed(work, words):
    assert "OLD... --versus NEW..." in work.fprof("diff", *words.split(), status=2).stderr


def test_what_top_marks_as_unresolved_diff_marks_too(work):
    source = "void tiny(void) {} int main(void) { for (int i = 0; i < 9; i++) tiny(); }"
    for _ in range(2):  # with so slow a clock, no time is resolved
        work.record(work.write("tiny.c", source), options=["--clock", "sampled", "--tick", "1s"])
    summary, _, *lines = work.fprof("diff").stdout.splitlines()
    assert "~ is mostly below" in summary
    assert [line.split()[0][0] for line in lines] == ["~", "~"]
