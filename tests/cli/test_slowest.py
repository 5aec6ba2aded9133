import os
import re
from dataclasses import dataclass, field

import pytest

from support import hooked, reports
from support.puppet import play
from support.reports import nanoseconds
from support.workspace import ROOT


@dataclass
class Call:
    length: str
    from_ns: int
    to_ns: int
    thread: int
    name: str
    text: str = ""
    chain: list = field(default_factory=list)


def slowest(work, *arguments, **options):
    """The text, and the calls that it lists."""
    text, calls = work.fprof("slowest", *arguments, **options).stdout, []
    for line in text.partition(" name\n")[2].splitlines():
        if found := re.fullmatch(r" *(\S+) +(\S+s)\.\.(\S+s) +(\d+) (.*)", line):
            length, start, end, thread, name = found.groups()
            calls.append(Call(length, nanoseconds(start), nanoseconds(end), int(thread), name))
        elif line.startswith("    "):
            calls[-1].text += line
            calls[-1].chain += re.findall(r"> (.*?) ~?[\d.]+[num]?s\b", line)
    return text, calls


def bars(text):
    found = re.findall(r"^ *(\d+\w+)\.\.(\d+\w+) +(\d+)", text.partition("\n\n")[0], re.M)
    return [(nanoseconds(start), nanoseconds(end), int(count)) for start, end, count in found]


def intervals(calls):
    return [(call.from_ns, call.to_ns, call.thread) for call in calls]


def longest_slices(work, *names):
    """The same, from the timeline."""
    own = [call for call in reports.slices(work) if call.name in names]
    own.sort(key=lambda call: (-call.duration_ns, call.start_ns))
    return [(call.start_ns, call.end_ns, call.track[1]) for call in own]


@pytest.fixture(scope="module")
def requests(module_work):
    """Three slow calls of alpha, each for a cause of its own, among 200 quick ones."""
    quick = "alpha{ beta{ } } " * 100
    return play(module_work, f"""
        {quick}
        alpha{{ get_one{{ }} beta{{ delta{{ sleep:600000 }} }} }}
        thread:worker alpha{{ {"get_two{ sleep:100000 } " * 3} extra{{ sleep:120000 }} }} }}
        alpha{{ sleep:200000 beta{{ }} }}
        {quick}""")


def test_the_longest_calls_come_first_with_their_intervals_and_threads(requests):
    text, calls = slowest(requests, "alpha", "-n", "7")
    assert intervals(calls) == longest_slices(requests, "alpha")[:7]
    assert text.startswith("203 calls of alpha\n") and "… 196 more" in text
    for call in calls:
        assert nanoseconds(call.length) == pytest.approx(call.to_ns - call.from_ns, rel=0.005)


def test_each_call_has_the_chain_of_its_own_cause(requests):
    calls = sorted(slowest(requests, "alpha", "-n3")[1], key=lambda call: call.from_ns)
    assert [call.chain for call in calls] == [["beta", "delta"], ["get_two (3 calls)"], []]
    assert calls[0].thread == calls[2].thread != calls[1].thread


def test_the_histogram_counts_every_call(requests):
    lengths = [end - start for start, end, _ in longest_slices(requests, "alpha")]
    shown = bars(slowest(requests, "alpha")[0])
    assert [count for _, _, count in shown] == [
        sum(start <= ns < end for ns in lengths) for start, end, _ in shown]
    assert sum(count for _, _, count in shown) == 203 and len(shown) <= 12


def test_it_agrees_with_top(requests):
    (call,) = slowest(requests, "alpha", "-n1")[1]
    row = reports.table(requests, "--sort", "max", "--columns", "max,when")["alpha"]
    assert [nanoseconds(edge) for edge in row["when"].split("..")] == [call.from_ns, call.to_ns]
    assert int(row["max_ns"]) == call.to_ns - call.from_ns


def test_a_row_of_top_by_max_agrees_with_itself_where_hooks_take_much_of_the_time(work):
    hooked.record(work, "f", (200000, "g."), ".")
    row = reports.table(work, "--sort", "max", "--columns", "+when")["f"]
    start, end = map(nanoseconds, row["when"].split(".."))
    assert {int(row[f"{column}_ns"]) for column in ("avg", "min", "max")} == {end - start}
    in_json = work.profile().function("f")
    assert in_json["max_ns"] == in_json["total_ns"] < end - start


def test_a_pattern_takes_several_functions(requests):
    calls = slowest(requests, "get_*", "-n0")[1]
    assert sorted(call.name for call in calls) == ["get_one"] + ["get_two"] * 3


def test_filters_apply(requests):
    assert slowest(requests, "alpha", "--thread", "worker")[0].startswith("1 call of alpha")
    first = min(slowest(requests, "alpha", "-n3", "--hide", "beta")[1], key=lambda c: c.from_ns)
    assert first.chain == ["delta"]
    (call,) = slowest(requests, "alpha", "--thread", "worker", "--drop", "get_two")[1]
    assert call.chain == ["extra"] and "dropped" in call.text
    assert call.to_ns - call.from_ns >= 420e6


def test_a_call_that_the_time_cuts_is_a_lower_bound(requests):
    start = min(longest_slices(requests, "delta"))[0]
    text, (call,) = slowest(requests, "alpha", "--time", f"{start + 1000}ns..{start + 50001000}ns")
    assert (call.length, call.chain) == (">50.0ms", ["beta", "delta"])
    assert "lower bound" in text


def test_a_call_that_never_ended_is_a_lower_bound(work):
    play(work, "alpha{ } alpha{ sleep:20000 beta{ abort")
    calls = sorted(slowest(work, "alpha")[1], key=lambda call: call.from_ns)
    assert [call.length[0] == ">" for call in calls] == [False, True]


def test_recursive_calls_each_have_their_own_chain(work):
    play(work, "alpha{ alpha{ alpha{ beta{ sleep:200000 } } } }")
    assert [call.chain for call in slowest(work, "alpha")[1]] == [
        ["alpha (2 deep)", "beta"], ["alpha", "beta"], ["beta"]]


def test_a_span_has_its_true_length_wherever_it_begins_and_ends(work):
    play(work, """get_one{ begin:request } beta{ sleep:200000 }
                  get_two{ end delta{ sleep:400000 } }""")
    (call,) = slowest(work, "request")[1]
    starts = {line.split()[-2 if line.endswith("{") else -1]: nanoseconds(line.split()[0])
              for line in work.fprof("replay").stdout.splitlines() if line[0].isdigit()}
    assert call.from_ns <= starts["beta"] < call.to_ns <= starts["delta"]
    assert call.chain == ["beta"] and call.length[0] != ">"


def test_a_coroutine_counts_once_with_the_time_that_it_was_suspended(work):
    work.record(work.write("fiber.c", """
        #include <ucontext.h>
        #include <unistd.h>
        static ucontext_t home, fiber;
        static char stack[1 << 16];
        void late_work(void) { usleep(200000); }
        void task(void) { swapcontext(&fiber, &home); late_work(); }
        void other_work(void) { usleep(300000); }
        int main(void) {
            getcontext(&fiber);
            fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
            fiber.uc_link = &home;
            makecontext(&fiber, task, 0);
            swapcontext(&home, &fiber);
            other_work();
            swapcontext(&home, &fiber);
        }"""))
    (call,) = slowest(work, "task")[1]
    assert nanoseconds(call.length) >= 500e6 and call.chain == ["late_work"]
    assert nanoseconds(re.search(r"\((\S+) suspended\)", call.text)[1]) >= 300e6


def test_a_call_whose_start_is_unknown_is_left_out_and_said(work):
    hooked.record(work, "f+g..f.", options=["--paused"])
    text, calls = slowest(work, "f")
    assert len(calls) == 1 and "start was not recorded" in text


def test_several_cores_give_what_one_gives(work):
    hooked.record(work, "m[", (1500000, "f[g.]."), "].")
    for name, count in ("f", 1500000), ("span", 1500001), ("m", 1):
        text = slowest(work, name)[0]
        assert text.startswith(f"{count} call")
        alone = slowest(work, name, preexec_fn=lambda: os.sched_setaffinity(
            0, [min(os.sched_getaffinity(0))]))[0]
        assert text == alone
    assert slowest(work, "span", "-n1")[1][0].chain[0] == "f (1500000 calls)"
    assert len(slowest(work, "f", "-n0")[1]) == 1000


def test_calls_below_a_tick_have_no_length(work):
    play(work, "alpha{ } " * 50 + "alpha{ beta{ sleep:300000 } }", "--clock", "sampled",
         "--tick", "20ms")
    text, calls = slowest(work, "alpha", "-n0")
    assert calls[0].chain == ["beta"] and calls[-1].length == "?"
    start, end, count = bars(text)[0]
    assert start == 0 and end >= 40e6 and count >= 49


def test_a_dump_of_the_first_release(work):
    dump = ROOT / "tests/cli/compatibility/format_1.fprof"
    assert slowest(work, "main", dump)[1][0].name == "main"


def test_it_fits_the_terminal_and_names_stay_text(work):
    name = "\x1b[31m" + "x" * 200
    play(work, ["begin:" + name, "begin:inner" + name, "sleep:50000", "end", "end"])
    text = slowest(work, "*xxx*", env={"COLUMNS": "70"})[0]
    assert "\x1b" not in text and re.search(r"^    > \S+x ", text, re.M)
    assert max(map(len, text.splitlines())) <= 70


def test_a_pattern_that_cannot_be_listed_names_the_cause(requests, work):
    assert "needs the name of a function" in requests.fprof("slowest", status=2).stderr
    assert "did you mean alpha" in requests.fprof("slowest", "alpah", status=1).stderr
    play(work, "alpha{ beta{ } }", "--skip", "beta")
    assert "--keep 'beta'" in work.fprof("slowest", "beta", status=1).stderr
