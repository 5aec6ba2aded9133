import re

import pytest

from support.puppet import play
from support.reports import nanoseconds, replay, slices


def test_calls_are_indented_and_threads_are_merged_in_time(work):
    play(work, "alpha{ beta{ spin:50 } thread:other delta{ extra{ } } } instant:here }")
    assert replay(work) == [
        "main {", "  alpha {", "    beta", "delta {", "  extra", "} delta", "    * instant here",
        "  } alpha", "} main"]
    (beta,) = [call for call in slices(work) if call.name == "beta"]
    time, thread, duration = re.search(r"(\S+) +(\d+) +(\S+) +beta", work.fprof("replay").stdout
                                       ).groups()
    assert (nanoseconds(time), int(thread)) == (beta.start_ns, beta.track[1])
    assert nanoseconds(duration) == pytest.approx(beta.duration_ns, rel=0.005)


def test_min_duration_makes_a_leaf_of_a_call_with_short_callees(work):
    play(work, "beta{ } alpha{ beta{ } sleep:300000 beta{ } } beta{ }")
    assert replay(work, "--min-duration", "250ms") in (
        ["main {", "  alpha", "} main"], ["main {", "  alpha {", "  } alpha", "} main"])


def test_braces_line_up_when_a_span_outlives_its_function(work):
    play(work, "alpha{ begin:timer } beta{ } end")
    assert replay(work) == [
        "main {", "  alpha {", "    timer {", "  } alpha", "    beta", "    } timer", "} main"]


def stack_of(text):
    return [line.strip() for line in text.split("innermost first:\n")[1].splitlines()]


def test_tail_shows_the_last_calls_and_the_stack_of_a_crash(work):
    play(work, "thread:early extra{ } } " + "get_one{ } " * 50000
         + "alpha{ begin:phase delta{ delta{ get_two{ } beta{ abort")
    main, early = work.fprof("replay", "--tail", "2").stdout.split("\n\n")
    assert [line.strip() for line in replay(work, "--tail", "2")] == [
        "get_two", "beta (unfinished)", "extra"]
    stack = ["beta", "delta (2 deep)", "phase", "alpha", "main"]
    assert stack_of(main) == stack
    assert early.startswith("thread early") and early.endswith("ended with no call open\n")
    options = "--tail", "2", "--min-duration", "100s", "--thread", "puppet"
    assert stack_of(work.fprof("replay", *options).stdout) == stack


def test_a_deep_stack_is_cut_in_the_middle(work):
    play(work, "alpha{ beta{ " * 1000 + "delta{ abort")
    stack = stack_of(work.fprof("replay", "--tail", "1").stdout)
    assert stack[:2] == ["delta", "beta"] and stack[-2:] == ["alpha", "main"]
    assert len(stack) < 120 and f"… {2002 - (len(stack) - 1)} more" in stack


def test_deep_calls_stay_on_the_screen(work):
    play(work, "alpha{ " * 300 + "get_one{ } " + "} " * 300)
    text = work.fprof("replay", env={"COLUMNS": "80"}).stdout
    assert max(map(len, text.splitlines())) <= 80
    assert " 301> get_one\n" in text
