"""What the first release wrote and compiled must work for ever. Add fixtures; change none."""
import json

from support import frames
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
