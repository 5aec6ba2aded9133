"""fprof.h, in programs that run."""
import json
import os
import re
import shutil
import signal

import pytest

from support.errand import ERRAND, SOURCES, files_in, go_on, running
from support.workspace import BUILD, FPROF, LINKED

MANY = 100000
NAP_NS = 100_000_000
PAUSED = {"FPROF_PAUSED": "1"}
STRICT = ["-Wall", "-Wextra", "-pedantic", "-Wshadow", "-Wconversion", "-Werror"]
DIALECTS = [("gcc", "-xc", "-std=c99"), ("clang", "-xc", "-std=c99"),
            ("g++", "-xc++", "-std=c++11"), ("clang++", "-xc++", "-std=c++11")]


@pytest.fixture(scope="module")
def scenes(module_work):
    return module_work.compile(SOURCES / "scenes.c", "-rdynamic", "-O2", *LINKED)


def timeline(work, *dumps):
    def refuse(constant):
        raise AssertionError(f"{constant} is not JSON")

    text = work.fprof("convert", "--to", "chrome", *dumps).stdout
    return json.loads(text, parse_constant=refuse)


def exact_paths(work, *dumps):
    profile = work.profile(*dumps)
    assert profile.warnings == ""
    assert "misuse" not in work.fprof("info", *dumps).stdout
    return profile.paths()


def build_every_mark(work, dialect, *flags):
    work.run(*dialect, *STRICT, f"-I{BUILD}/include", SOURCES / "every_mark.c", "-xnone", *flags,
             "-o", "program")


@pytest.mark.parametrize("dialect", DIALECTS, ids=lambda dialect: dialect[0])
def test_every_mark_without_instrumentation(work, dialect):
    build_every_mark(work, dialect, *LINKED)
    assert work.run("./program").stdout == "4\n"
    assert files_in(work) == ["first", "marks", "program"]
    assert exact_paths(work, "marks") == {
        "scope": 1, "scope;scope with": 1, "scope;scope with;span": 1,
        "scope;scope with;span with": 1}
    trace = timeline(work, "marks")
    assert "value" in trace["otherData"].values() and "earlier" not in trace["otherData"].values()
    events = {(event["ph"], event.get("name")): event for event in trace["traceEvents"]}
    for phases, name in ("i", "instant"), ("C", "counter"), ("stf", "flow"), ("bne", "async"):
        for phase in phases:
            assert (phase, name) in events and events[phase, f"{name} with"]["cat"] == "cat"
    numbers = {"integer": -7, "real": 0.25}
    assert events["B", "scope with"]["args"] == {**numbers, "text": 'a"b'}
    assert events["i", "instant with"]["args"] == {**numbers, "text": 'a"b'}
    assert events["C", "counter with"]["args"] == events["B", "span with"]["args"] == numbers
    assert events["C", "counter"]["args"] == {"series": 1.5}
    assert (events["i", "instant"]["s"], events["i", "instant with"]["s"]) == ("p", "g")
    assert (events["B", "span with"]["pid"], events["B", "span with"]["tid"]) == (70, 71)
    assert {"process", "thread"} <= {
        event["args"].get("name") for event in trace["traceEvents"] if event["ph"] == "M"}


@pytest.mark.parametrize("dialect", DIALECTS, ids=lambda dialect: dialect[0])
def test_disabled_needs_no_library_and_evaluates_nothing(work, dialect):
    build_every_mark(work, dialect, "-DFPROF_DISABLE")
    assert work.run("./program").stdout == "not open\n0\n"
    assert files_in(work) == ["program"]


@pytest.mark.parametrize("dialect", DIALECTS, ids=lambda dialect: dialect[0])
def test_helpers_of_the_header_stay_out_of_the_profile(work, dialect):
    build_every_mark(work, dialect, "-finstrument-functions", *LINKED)
    work.run("./program")
    names = set(work.profile("marks").calls())
    assert names == {"main", "scope", "scope with", "span", "span with"}


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_scope_ends_when_an_exception_leaves_it(work, compiler):
    source = work.write("throw.cpp", """#include <fprof.h>
        void after() {}
        void thrower() { FPROF_SCOPE("doomed"); throw 1; }
        int main() { try { FPROF_SCOPE("try"); thrower(); } catch (int) { after(); } }""")
    work.record(source, *LINKED, compiler=compiler)
    assert exact_paths(work) == {
        "main": 1, "main;try": 1, "main;try;thrower": 1, "main;try;thrower;doomed": 1,
        "main;after": 1}


def test_spans_are_nodes_among_the_functions(work, scenes):
    work.run(scenes, "nested")
    assert exact_paths(work) == {
        "nested": 1, "nested;phase": 1, "nested;phase;inner": MANY, "nested;phase;inner;step": MANY,
        "nested;phase;inner;step;leaf": MANY, "nested;leaf": 1}


def test_span_across_functions_leaves_the_function_tree_right(work, scenes):
    work.run(scenes, "across_functions")
    paths = exact_paths(work)
    assert paths["across_functions;timer;leaf"] == paths["across_functions;leaf"] == MANY
    assert work.profile().calls()["timer"] == MANY
    assert work.profile("--hide", "timer").paths() == {
        "across_functions": 1, "across_functions;start_timer": MANY,
        "across_functions;stop_timer": MANY, "across_functions;leaf": 2 * MANY}


def test_names_are_copied(work, scenes):
    work.run(scenes, "built_names")
    assert exact_paths(work) == {
        "built_names": 1, **{f"built_names;request {n}": 2 for n in range(5000)}}


def test_limits_cut_between_characters(work, scenes):
    work.run(scenes, "limits")
    spans = [event for event in timeline(work)["traceEvents"] if "cat" in event and "args" in event]
    assert [(span["name"], span["cat"], span["args"]) for span in spans] == 10 * [
        ("é" * 127, "é" * 127, {str(key): "é" * 511 for key in range(32)})]


def test_deep_spans(work, scenes):
    work.run(scenes, "deep_spans")
    paths = exact_paths(work)
    assert (paths["deep_spans" + ";s" * 600 + ";leaf"], paths["deep_spans;leaf"]) == (MANY, 1)


def test_misuse_is_harmless_and_counted(work, scenes):
    assert work.run(scenes, "misuse").stderr == ""
    assert work.profile().paths()["misuse;leaf"] == 1
    assert timeline(work)["traceEvents"]
    info = " ".join(work.fprof("info").stdout.split())
    for count in "no begin: 2", "null: 8", "infinite: 3", "range: 2", "async mark: 1":
        assert re.search(rf"{count}\b", info), info


@pytest.mark.parametrize("options", [[], ["--clock=sampled"]])
def test_start_and_stop_reach_every_thread(work, scenes, options):
    on_ns = int(work.fprof("record", "--paused", *options, scenes, "start_and_stop").stdout)
    profile = work.profile("--raw-times")
    assert profile.paths() == {
        "start_and_stop": 0, "worker": 0, "worker;job": 0, "worker;job;waiting": 0,
        "worker;job;waiting;leaf": 1}
    assert "unseen" not in json.dumps(timeline(work))
    if not options:
        for name in "start_and_stop", "waiting":
            assert 0.99 * NAP_NS <= profile.function(name)["total_ns"] <= 1.01 * on_ns


def test_switching_while_other_threads_run(work, scenes):
    work.run(scenes, "flicker")
    paths = exact_paths(work)
    assert paths.pop("flicker;leaf") == 3000
    assert set(paths) <= {"flicker", "spin", "spin;inner", "spin;inner;step",
                          "spin;inner;step;leaf"}


@pytest.mark.parametrize("wrapper", [[], [FPROF, "record"]], ids=["alone", "record"])
def test_one_dump_for_each_benchmark(work, scenes, wrapper):
    assert work.run(*wrapper, scenes, "dumps").stderr == ""
    assert set(files_in(work)) == {"fprof.out", *(f"dump{n}" for n in range(1, 21))}
    for n in 1, 2, 10, 20:
        paths = exact_paths(work, f"dump{n}")
        assert paths.pop("dumps;leaf") == n
        assert set(paths) <= {"dumps", "spin", "spin;inner", "spin;inner;step",
                              "spin;inner;step;leaf"}
        assert "suite = sorting" in work.fprof("info", f"dump{n}").stdout


def test_opened_dumps_use_the_clock_of_record(work, scenes):
    work.fprof("record", "--paused", "--clock=sampled", scenes, "dumps")
    assert work.profile("dump1").document["clock"] == "sampled"


def test_open_after_a_failure_and_around_a_fork(work, scenes):
    (line,) = work.run(scenes, "reopen", env=PAUSED).stderr.splitlines()
    assert "missing/dump" in line
    assert files_in(work) == ["dump", "dump.old"]
    assert exact_paths(work, "dump") == {"reopen": 0, "reopen;leaf": 2}


def test_dumps_leak_nothing(work, scenes):
    done = work.run("sh", "-c", 'ulimit -n 32; exec "$0" many_dumps', scenes)
    earlier_kb, later_kb = done.stdout.split()
    assert (done.stderr, later_kb) == ("", earlier_kb)


def test_flush_puts_every_thread_into_the_dump_itself(work, scenes):
    with running(work, scenes, "flush") as job:
        shutil.copy(work / "fprof.out", work / "copy")
        go_on(job)
        assert job.wait() == 0
    flushed = {"flush": 1, "flush;leaf": 1, "worker": 1, "worker;job": 1, "worker;job;waiting": 1,
               "worker;job;waiting;leaf": 1}
    assert work.profile("copy").paths() == flushed
    assert exact_paths(work) == {**flushed, "worker;job;waiting;unseen": 1}


def test_marks_and_names_survive_a_kill(work, scenes):
    work.run(scenes, "killed", status=-signal.SIGKILL)
    text = json.dumps(timeline(work))
    assert all(f'"{word}"' in text for word in ["victim", "hand", "value", "open", "last words"])


def test_marks_in_signal_handlers(work, scenes):
    steps, alarms = map(int, work.run(scenes, "in_handlers").stdout.split())
    paths = exact_paths(work)
    assert paths["in_handlers;inner;step;leaf"] == steps
    assert sum(n for path, n in paths.items() if path.endswith(";on_alarm;handling")) == alarms


def test_paused_program_that_never_starts_leaves_no_dump(work):
    work.compile(ERRAND, *LINKED)
    work.run("./program", "work=5", "detach", env=PAUSED)
    assert files_in(work) == ["program"]


@pytest.mark.parametrize("way", ["to the program", "to record", "to the group", "linked"])
def test_toggle_signal(work, way):
    work.compile(ERRAND, *(LINKED if way == "linked" else []))
    steps = [step for leaves in (1, 10, 100, 1000) for step in (f"work={leaves}", "ready", "wait")]
    wrapper = [FPROF, "record", "--paused", "--toggle-signal", "USR2"]
    env = {**PAUSED, "FPROF_TOGGLE_SIGNAL": "SIGUSR2"} if way == "linked" else None
    with running(work, *([] if env else wrapper), "./program", "catch=40", *steps, env=env) as job:
        target = {"to record": job.pid, "to the group": -job.pid}.get(way, job.errand)
        for _ in range(3):
            os.kill(target, signal.SIGUSR2)
            os.kill(job.pid, 40)  # it arrives after the toggle
            assert job.stdout.readline() == "40\n"
            go_on(job)
            job.stdout.readline()
        go_on(job)
        assert job.wait() == 0
    assert exact_paths(work) == {"main": 0, "main;work": 2, "main;work;leaf": 1010}


def test_a_call_keeps_its_length_across_a_pause(work, scenes):
    work.fprof("record", scenes, "lengths_across_pauses")
    profile = work.profile()
    for name in "lengths_across_pauses", "interrupted", "across":
        whole = profile.function(name)
        assert whole["min_ns"] == whole["max_ns"] == whole["total_ns"] >= 5_000_000
    for name in "stop_or_start", "either":
        first = profile.function(name)
        assert first["calls"] == 1 and first["max_ns"] <= first["total_ns"] - 99_000_000
