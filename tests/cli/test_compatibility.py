"""What any release wrote and compiled must work for ever. Add fixtures; change none."""
import json
import re

import pytest

from support import cpu, frames
from support.workspace import LINKED, ROOT

FOLDER = ROOT / "tests/cli/compatibility"
DUMP = FOLDER / "format_1.fprof"  # a recording of whole_api.c

# As read from whole_api.c.
PATHS = {
    "main": 1,
    "main;spans": 1,
    "main;spans;outer": 1,
    "main;spans;outer;inner": 1,
    "main;spans;outer;inner;plain": 1,
    "main;spans;outer;inner;plain;leaf": 1,
    "main;spans;outer;inner;request": 1,
    "main;marks": 1,
    "main;pauses": 1,
    "main;pauses;leaf": 1,
    "main;switches": 1,
    "main;is_repaired": 1,
    "main;is_repaired;jump_unseen": 1,
    "main;child": 1,
    "main;child;leaf": 1,
    "coroutine": 1,
    "coroutine;leaf": 1,
    "worker": 1,
    "worker;leaf": 1,
}

# Recordings of flight.c: the run, and the snapshot that its slow call caused.
DUMP_2, SNAPSHOT_2 = FOLDER / "format_2.fprof", FOLDER / "format_2.snapshot.fprof"

# As read from flight.c. How many calls of tick were kept is up to the clock.
PATHS_2 = {
    "main": 0,
    "main;idle": 0,
    "main;skips": 1,
    "main;skips;leaf": 7,
    "main;copies": 1,
    "main;switches": 1,
    "task": 1,
    "task;leaf": 1,
    "main;spawns": 1,
    "main;slow": 1,
    "main;slow;request": 1,
    "main;waits_for_snapshot": 1,
}


def without_new_keys(found, expected):
    if isinstance(expected, dict):
        return {key: without_new_keys(found[key], value) for key, value in expected.items()}
    if isinstance(expected, list):
        return [without_new_keys(*pair) for pair in zip(found, expected, strict=True)]
    return found


def test_the_dump_has_every_kind_of_record():
    kinds = {frame.kind for frame in frames.split(DUMP.read_bytes())}
    assert kinds == {frames.RUN, frames.PROCESS, frames.EVENTS, frames.NAMES}


def test_the_dump_gives_the_json_that_it_first_gave(work):
    expected = json.loads((FOLDER / "format_1.json").read_text())
    profile = work.profile(DUMP)
    assert profile.paths() == PATHS
    assert without_new_keys(profile.document, expected) == expected


def test_the_dump_keeps_its_marks_and_facts(work):
    trace = json.loads(work.fprof("convert", "--to", "chrome", DUMP).stdout)
    events = trace["traceEvents"]
    marks = "".join(event["ph"] for event in events if event["ph"] not in "BEM")
    assert marks == "iiiCCstfstfbnebne"
    request = next(event for event in events if event["name"] == "request")
    assert (request["cat"], request["args"]) == (
        "net", {"id": -7, "ratio": 0.25, "path": '/a "b"'})
    lane = next(event for event in events if event.get("args") == {"name": "lane"})
    assert (lane["pid"], lane["tid"]) == (1000, 1001)
    assert trace["otherData"]["release"] == "1.0"
    facts = work.fprof("info", DUMP).stdout
    for fact in "end with no begin: 1", "1 missing exit", "closed the dump", "whole api":
        assert fact in facts


def test_the_program_still_builds_and_records(work):
    work.record(FOLDER / "whole_api.c", "-Wall", "-Wextra", "-Werror", *LINKED)
    assert work.profile().paths() == PATHS
    for dump in "opened.fprof", "scoped.fprof":
        assert work.profile(dump).paths() == {"main": 0, "main;child": 0, "main;child;leaf": 1}


def traced_paths(profile):
    """Less what is known from the kernel alone."""
    return {path: calls for path, calls in profile.paths().items()
            if "[" not in path and (calls or path in PATHS_2)}


@pytest.mark.parametrize("dump", [DUMP_2, SNAPSHOT_2], ids=["run", "snapshot"])
def test_format_2_has_every_kind_of_record_and_gives_the_calls_that_were_kept(work, dump):
    assert {frame.kind for frame in frames.split(dump.read_bytes())} == set(range(1, 9))
    profile = work.profile(dump)
    paths = traced_paths(profile)
    assert 0 < paths.pop("main;idle;tick") < 40
    assert paths == PATHS_2
    assert [(f["name"], f["reason"]) for f in profile.document["skipped"]] == [("tiny", "pattern")]
    assert 1e9 < profile.document["dropped_ns"] < 5e9
    assert "toggle signal" in profile.warnings
    assert not any(word in profile.warnings for word in ("incomplete", "damaged", "lost"))


def test_format_2_keeps_the_kernels_samples_and_switches(work):
    profile = work.profile(DUMP_2)
    cpu.check_sums(profile)
    assert 199e6 < cpu.parts(profile, "request")[cpu.BLOCKED] < 300e6
    assert cpu.parts(profile, "copies")["libc"] > profile.function("copies")["cpu_ns"] / 2
    assert re.search(r"unhooked \(\d+\), with no traced calls", work.fprof("info", DUMP_2).stdout)


def test_format_2_keeps_how_the_run_and_the_snapshot_ended(work):
    assert "exited with status 0" in work.fprof("info", DUMP_2).stdout
    assert "was running when this snapshot was taken" in work.fprof("info", SNAPSHOT_2).stdout
    stack = work.fprof("stacks", SNAPSHOT_2).stdout.split("\n\n")[0].splitlines()[2:]
    assert [line.split()[1] for line in stack] == ["waits_for_snapshot", "main"]


def test_format_2_tells_of_a_lost_frame(work):
    """The frame between the last two flushes has the call of copies, and no other."""
    stored = frames.split(DUMP_2.read_bytes())
    lost = [frame for frame in stored if frame.kind == frames.EVENTS and frame.entries() == 1][-1]
    (work / "fprof.out").write_bytes(b"".join(frame.bytes for frame in stored if frame != lost))
    profile = work.profile()
    assert set(PATHS_2) - set(profile.paths()) == {"main;copies"}
    assert "counts are too low" in profile.warnings and "[lost]" in profile.paths()
