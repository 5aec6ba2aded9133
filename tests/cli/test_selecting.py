"""--drop, patterns at a scope, and how reports name what is selected."""
import re

import pytest

from support import reports
from support.puppet import play
from support.reports import table


@pytest.fixture(scope="module")
def waits(module_work):
    return play(module_work, """
        alpha{ spin:300 beta{ delta{ sleep:30000 } } get_one{ beta{ sleep:20000 } } }
        thread:worker get_two{ spin:500 } } thread:worker extra{ } }""")


@pytest.mark.parametrize("raw", [[], ["--raw-times"]])
def test_drop_takes_the_time_away_from_every_caller(waits, raw):
    whole, rest = waits.profile(*raw), waits.profile("--drop", "beta", *raw)
    assert rest.calls() == {"main": 1, "alpha": 1, "get_one": 1, "get_two": 1, "extra": 1}
    for function in rest.functions:
        assert function["self_ns"] == whole.function(function["name"])["self_ns"]
    assert rest.total_ns == whole.total_ns - whole.function("beta")["total_ns"]
    assert rest.document["subtracted_ns"] == whole.document["subtracted_ns"]


def test_drop_reaches_into_what_other_filters_leave_out(waits):
    whole = waits.profile().paths("total_ns")
    waited_ns = whole["main;alpha;beta"] + whole["main;alpha;get_one;beta"]
    for options in ["--exclude", "get_one"], ["--hide", "get_one"], ["--hide", "main"]:
        profile = waits.profile("--drop", "beta", *options)
        assert profile.function("alpha")["total_ns"] == whole["main;alpha"] - waited_ns
    assert waits.profile("--drop", "beta", "--focus", "delta").calls() == {}
    assert waits.profile("--drop", "main").calls() == {"get_two": 1, "extra": 1}


def test_a_timeline_keeps_true_times_around_a_dropped_call(waits):
    kept = [(call.name, call.start_ns, call.end_ns) for call in reports.slices(waits)
            if call.name not in ("beta", "delta")]
    assert [(call.name, call.start_ns, call.end_ns)
            for call in reports.slices(waits, "--drop", "beta")] == kept


def summary(work, *options, **more):
    return work.fprof("top", *options, **more).stdout.splitlines()[0]


def test_the_summary_is_of_what_is_selected(waits):
    assert re.search(r"8 calls, \S+ in 3 threads; mostly waiting: puppet", summary(waits))
    assert re.search(r": 1 call, \S+ in thread worker \(\d+\) \[get_two\], with --focus get_two$",
                     summary(waits, "--focus", "get_two"))
    assert summary(waits, "--time", "1.5ms..").count(", with --time 0.0015s..") == 1
    narrow = summary(waits, "--hide", "*" * 60 + "beta", env={"COLUMNS": "80"})
    assert "with filters" in narrow and len(narrow) <= 80


def test_threads_that_share_a_name_show_their_root_function(waits):
    names = {re.sub(r" \(\d+\)", "", name) for name in table(waits, "--by", "thread")}
    assert names == {"puppet", "worker [get_two]", "worker [extra]"}


def test_replay_says_where_each_thread_is_when_it_comes_back(waits):
    lines = waits.fprof("replay").stdout.splitlines()
    assert [re.sub(r" \(\d+\)", "", line) for line in lines if line.startswith("--")] == [
        "-- thread puppet", "-- thread worker [get_two]", "-- thread worker [extra]",
        "-- thread puppet, in main"]
    assert "--" not in waits.fprof("replay", "--thread", "puppet").stdout


def test_a_pattern_that_matches_nothing_whole_matches_at_a_scope(work):
    work.record(work.write("db.cpp", """
        namespace db {
        struct Key {};
        struct Impl { void Write(Key) {} void Get() {} bool operator<(int) { return 0; } };
        struct MyImpl { void Write() {} };
        }
        void Get() {}
        int main() { db::Impl d; d.Write({}), d.Get(), (void)(d < 1), db::MyImpl().Write(), Get(); }
    """))

    def found(pattern):
        return set(work.profile("--focus", pattern).calls())

    assert found("Impl::Write") == found("Impl::Write(db::Key)") == {"db::Impl::Write"}
    assert found("Write") == found("::Write") == {"db::Impl::Write", "db::MyImpl::Write"}
    assert found("Impl::[GW]*") == {"db::Impl::Write", "db::Impl::Get"}
    assert found("operator<") == {"db::Impl::operator<"}
    assert found("Get") == {"Get"}
    assert found("mpl::Write") == found("Key)") == set()
