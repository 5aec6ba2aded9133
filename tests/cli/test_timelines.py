"""Both timeline formats: the example's marks, spans that do not nest, and the budget."""
import json
import random
import re
from collections import Counter

import pytest

from support import reports
from support.perfetto import Trace, perfetto
from support.puppet import FUNCTIONS, play
from support.workspace import LINKED, ROOT

JOBS = range(1, 13)
both_formats = pytest.mark.parametrize("kind", ["chrome", "perfetto"])


def decode(kind, data):
    """The events, and the metadata."""
    if kind == "chrome":
        document = json.loads(data)
        return document["traceEvents"], document["otherData"]
    trace = Trace(data)
    return trace.events, trace.metadata


def convert(work, kind, *arguments):
    return work.fprof("convert", "--to", kind, *arguments, text=False)


def events_of(work, kind, *arguments):
    return decode(kind, convert(work, kind, *arguments).stdout)[0]


def named(events, name, phases):
    return [event for event in events if event["name"] == name and event["ph"] in phases]


@pytest.fixture(scope="module")
def pipeline(module_work):
    module_work.record(ROOT / "docs/examples/pipeline.c", "-O2", *LINKED)
    return module_work


@both_formats
def test_spans_carry_their_arguments(pipeline, kind):
    done = convert(pipeline, kind)
    events, metadata = decode(kind, done.stdout)
    assert done.stderr == b"" and metadata["input"] == "holiday album"
    spans = named(events, "resize", "B")
    assert {(span["cat"], span["tid"] in (1, 2, 3)) for span in spans} == {("work", True)}
    assert sorted((span["args"] for span in spans), key=lambda args: args["job"]) == [
        {"job": job, "megabytes": 0.5 if job % 4 else 4.5, "kind": "photo" if job % 4 else "video"}
        for job in JOBS]
    assert sorted(miss["args"]["job"] for miss in named(events, "cache miss", "i")) == [4, 8, 12]


def test_chrome_has_every_kind_of_mark(pipeline):
    document = reports.chrome(pipeline)
    events = sorted(document["traceEvents"], key=lambda event: event["ts"])
    assert document["displayTimeUnit"] == "ns"
    assert {event["args"]["name"] for event in events if event["ph"] == "M"} == {
        "pipeline", "producer", "pool", "consumer 1", "consumer 2", "consumer 3"}
    assert {event["name"]: event["s"] for event in events if event["ph"] == "i"} == {
        "cache miss": "t", "all queued": "p", "all done": "g"}
    assert [event["args"]["percent"] for event in named(events, "progress", "C")] == [
        100.0 * job / 12 for job in JOBS]
    assert named(events, "jobs", "C")[-1]["args"] == {"waiting": 0, "taken": 12}
    for job in JOBS:
        marks = [event for event in events if event.get("id") == job]
        assert "".join(mark["ph"] for mark in marks) == "bstnfe"
        assert len({(mark["cat"], mark["name"]) for mark in marks}) == 2
    assert {event["bp"] for event in named(events, "handover", "f")} == {"e"}


def test_perfetto_has_every_kind_of_mark(pipeline):
    trace = perfetto(pipeline)
    events = sorted(trace.events, key=lambda event: event["ts"])
    assert {"pipeline", "producer", "consumer 3"} <= {name for _, _, name in trace.tracks.values()}
    assert Counter(event["track"] for event in events if event["ph"] == "C") == {
        "jobs waiting": 24, "jobs taken": 24, "progress percent": 12}
    assert [event["values"] for event in events if event["track"] == "progress percent"] == [
        [100.0 * job / 12] for job in JOBS]
    assert [named(events, name, "i")[0]["track"] for name in ("all queued", "all done")] == [
        "pipeline", "global"]
    flows = Counter(flow for event in events for flow in event["flows"])
    ended = [flow for event in events for flow in event["ended_flows"]]
    assert len(ended) == 12 and flows == dict.fromkeys(ended, 2)
    lives = {}
    for event in named(events, "job", "BiE"):
        lives[event["tid"]] = lives.get(event["tid"], "") + event["ph"]
    assert list(lives.values()) == ["BiE"] * 12


def test_replay_shows_the_marks(pipeline):
    lines = [line.strip() for line in reports.replay(pipeline)]
    for line in ['resize job=4 megabytes=4.5 kind="video" {', "* instant work:cache miss job=4",
                 "* counter progress percent=50", "* flow start handover #7",
                 "* async end queue:job #12"]:
        assert lines.count(line) == 1


@both_formats
def test_marks_outlast_any_budget(pipeline, kind):
    done = convert(pipeline, kind, "--budget", "1kB")
    events = decode(kind, done.stdout)[0]
    assert len(named(events, "resize", "B")) == 12 and not named(events, "main", "B")
    assert b"spans and marks are all kept" in done.stderr


@both_formats
def test_a_span_between_helpers_keeps_its_length_and_the_tree(work, kind):
    play(work, "alpha{ begin:timer } delta{ sleep:2000 } beta{ end }")
    events = events_of(work, kind)
    begin, end = named(events, "timer", "BbEe")
    calls = reports.slices_of(event for event in events if event["name"] != "timer")
    _, alpha, _, beta = calls
    assert [call.depth for call in calls] == [0, 1, 1, 1]
    assert alpha.start_ns <= round(begin["ts"] * 1000) <= alpha.end_ns
    assert beta.start_ns <= round(end["ts"] * 1000) <= beta.end_ns
    assert begin["ph"] == "b" or begin["tid"] != alpha.track[1]
    profile = work.profile()
    assert profile.calls() == dict.fromkeys(["main", "alpha", "timer", "delta", "beta"], 1)
    assert profile.paths()["main;timer;delta"] == 1


@pytest.mark.parametrize("seed", range(5))
def test_spans_at_random_places_leave_the_calls_right(work, seed):
    rng = random.Random(seed)
    script, stack, spans, paths = [], ["main"], Counter(), Counter({"main": 1})
    for _ in range(300):
        word = rng.choice("alpha{ beta{ } } } begin:one begin:two end end".split())
        if word.endswith("{"):
            stack.append(word[:-1])
            paths[";".join(stack)] += 1
        elif word == "}" and len(stack) == 1:
            continue
        elif word == "}":
            stack.pop()
        elif word != "end":
            spans[word.removeprefix("begin:")] += 1
        script.append(word)
    play(work, script)
    assert work.profile("--focus", "main", "--hide", "one", "--hide", "two").paths() == paths
    profile = work.profile()
    assert {name: profile.function(name)["calls"] for name in spans} == spans
    assert all(0 <= node["self_ns"] <= profile.total_ns for node in profile.tree)
    for kind in "chrome", "perfetto":
        events = events_of(work, kind)
        reports.slices_of(events)
        assert {name: len(named(events, name, "Bb")) for name in spans} == spans


@both_formats
def test_a_flow_with_no_start_is_left_out_and_reported(work, kind):
    done = convert(play(work, "flow_end:stray"), kind)
    assert b"stray" not in done.stdout and b"1 mark of flows" in done.stderr
    assert "unpaired flow or async mark: 1" in work.fprof("info").stdout


def uneven_calls(rng, count):
    return " ".join(f"{rng.choice(FUNCTIONS)}{{ beta{{ spin:{rng.expovariate(0.3):.1f} }} }}"
                    for _ in range(count))


@both_formats
@pytest.mark.parametrize("budget", [10_000, 30_000])
def test_the_budget_keeps_the_longest_calls(work, kind, budget):
    rng = random.Random(1)
    play(work, f"{uneven_calls(rng, 2000)} thread:other {uneven_calls(rng, 2000)} }}")
    whole = convert(work, kind, "--budget", "0")
    everything = reports.slices_of(decode(kind, whole.stdout)[0])
    assert len(everything) == 8001 and whole.stderr == b""

    done = convert(work, kind, "--budget", f"{budget // 1000}kB")
    events, metadata = decode(kind, done.stdout)
    kept = reports.slices_of(events)
    assert budget / 2 < len(done.stdout) <= budget
    assert sorted(call.duration_ns for call in kept) == sorted(
        call.duration_ns for call in everything)[-len(kept):]
    assert {(c.name, c.start_ns, c.depth) for c in kept} <= {
        (c.name, c.start_ns, c.depth) for c in everything}
    assert metadata["fprof.cut"] in done.stderr.decode()
    assert int(re.match(r"\d+", metadata["fprof.cut"])[0]) == 8001 - len(kept)


@both_formats
def test_min_duration(work, kind):
    play(work, uneven_calls(random.Random(1), 100))
    long_calls = [(c.name, c.start_ns) for c in reports.slices(work) if c.duration_ns >= 4000]
    kept = reports.slices_of(events_of(work, kind, "--min-duration", "4 µs"))
    assert [(call.name, call.start_ns) for call in kept] == long_calls


def test_perfetto_takes_few_bytes_for_an_event(work):
    data = convert(play(work, "alpha{ beta{ } } " * 5000), "perfetto").stdout
    assert len(data) <= 14 * 20000
