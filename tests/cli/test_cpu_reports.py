"""What reports make of CPU records, to the nanosecond. The dumps are written here, from
docs/format.md. Times are in microseconds."""
import re
import struct

import pytest

from support import frames, reports
from support.callgrind import Callgrind
from support.cpu import BLOCKED, KERNEL, RUNNABLE, check_sums
from support.frames import EXIT, pack, record

SKIPPED, DROPPED, CPU = 5, 7, 8
UNKNOWN, RUNS, BLOCKS, IS_PREEMPTED, IN_CALLS_ONLY = range(5)
IN_KERNEL, IN_RUNTIME, IN_STUB = 8, 9, 10
START, PERIOD, PID = 10**9, 50, 100

PROGRAM, LIBRARY = frames.module("/no/program"), pack("/no/libm.so.6", 2, b"\7\7", 0, 0)
SYMBOLS = {0x10: "main", 0x20: "alpha", 0x30: "beta", 0x40: "beta.cold", 0x50: "helper"}
MAIN, ALPHA, BETA, BETA_COLD, HELPER, POW, UNNAMED, ALSO_UNNAMED = range(16, 24)


def calls(events, tid=PID, key=1):
    """A thread's frame, from (time, code)."""
    times = [time for time, _ in events]
    escapes = pack(*(time - before for time, before in zip(times, [times[0], *times])))
    who = pack(key, PID, "program", tid, tid, "thread", 0, 0, "", 0, 0)
    when = pack(0, 0, 0, 1000 << 32, START + 1000 * times[0], 1000 * (times[-1] - times[0]))
    sizes = pack(0, len(events), len(escapes), 0)
    entries = pack(1, PROGRAM, len(SYMBOLS), *(n for address in SYMBOLS for n in (2, address)))
    codes = struct.pack(f"<{len(events)}H", *(code for _, code in events))
    body = frames.compress(codes) + frames.compress(b"\xff" * len(events)) + escapes
    ending = pack(key, PID, "program", 1, 2, 0, 0, "program", 0)
    return record(frames.EVENTS, who + when + sizes + entries + pack(0, 0), body) + record(
        frames.PROCESS, ending)


def watched(start, end, events, state=RUNS, tid=PID, name="thread", program=PROGRAM):
    """A CPU record with one track."""
    body, running, samples, before, now = b"", 0, 0, start, state
    for time, code in [*events, (end, None)]:
        running += (time - before) * (now == RUNS)
        if code is not None:
            body += pack(1000 * (time - before), code)
            samples += code >= IN_KERNEL and now == RUNS
            before, now = time, code if code < IN_KERNEL else now
    places = [n for address in SYMBOLS for n in (2, address)] + [3, 0x100, 3, 0x204, 3, 0x308]
    length = 1000 * (end - start)
    track = pack(tid, PID, "program", tid, name, 0, length, state, 1000 * running, samples)
    head = pack(START + 1000 * start, length, 1000 * PERIOD, 2, program, LIBRARY, len(places) // 2,
                *places, 1, track, len(body))
    return record(CPU, head, body, version=2)


def write(work, *records, key=1):
    run = record(frames.RUN, pack(key, 10**18, START, START + 10**9, 0, PID, 2, 0, "host", "app"))
    names = frames.names(SYMBOLS) + record(frames.NAMES, LIBRARY + pack(0x100, "pow", "", 0))
    (work / "fprof.out").write_bytes(b"".join([run, *records, names]))


def selves(work, *arguments):
    profile = work.profile(*arguments)
    check_sums(profile)
    return {path: ns / 1000 for path, ns in profile.paths("self_ns").items() if ns}


CALLS = [(0, MAIN), (100, ALPHA), (400, EXIT), (500, BETA), (900, EXIT), (1000, EXIT)]
HISTORY = [(110, POW), (120, ALPHA), (150, BLOCKS), (250, RUNS), (300, POW), (310, POW),
           (510, IN_KERNEL), (520, IN_RUNTIME), (530, UNNAMED), (540, ALSO_UNNAMED),
           (550, BETA_COLD), (560, IN_STUB), (600, IS_PREEMPTED), (700, RUNS)]
# alpha runs for 200 and has four samples. beta runs for 300 and has five outside the runtime.
WHOLE = {"main": 300, "main;alpha": 50, "main;alpha;pow": 150, f"main;alpha;{BLOCKED}": 100,
         "main;beta": 120, f"main;beta;{KERNEL}": 60, "main;beta;[libm.so.6]": 120,
         f"main;beta;{RUNNABLE}": 100}


@pytest.fixture
def dump(work):
    write(work, calls(CALLS), watched(0, 1000, HISTORY))
    return work


def test_samples_share_out_the_running_self_time(dump):
    assert selves(dump) == WHOLE
    profile = dump.profile()
    assert profile.warnings == ""
    assert {f["name"]: (f["kind"], f["calls"]) for f in profile.functions} == {
        "main": ("function", 1), "alpha": ("function", 1), "beta": ("function", 1),
        "pow": ("sampled", 0), "[libm.so.6]": ("sampled", 0), KERNEL: ("sampled", 0),
        BLOCKED: ("pseudo", 1), RUNNABLE: ("pseudo", 1)}


def without(*names, **changed):
    kept = {path: us for path, us in WHOLE.items() if path.split(";")[-1] not in names}
    return {**kept, **{f"main;{name}": us for name, us in changed.items()}}


@pytest.mark.parametrize("options, expected", [
    ("--on-cpu", without(BLOCKED, RUNNABLE)),
    ("--drop pow", without("pow")),
    ("--hide pow", without("pow", alpha=200)),
    ("--hide-module libm*", without("pow", "[libm.so.6]", alpha=200, beta=240)),
    ("--focus alpha", {"alpha": 50, "alpha;pow": 150, f"alpha;{BLOCKED}": 100}),
    ("--focus [blocked]", {BLOCKED: 100}),
    ("--focus pow", {"pow": 3 * PERIOD}),
    ("--time 200us..400us", {"main;alpha;pow": 150, f"main;alpha;{BLOCKED}": 50}),
])
def test_filters(dump, options, expected):
    assert selves(dump, *options.split()) == expected


def test_a_name_in_brackets_is_no_glob(work):
    write(work, calls(CALLS), watched(0, 1000, HISTORY))
    with open(work / "fprof.out", "ab") as dump:
        dump.write(frames.names({0x30: "b"}))
    assert selves(work, "--focus", BLOCKED) == {BLOCKED: 100}


def test_a_hidden_wait_is_not_shared_out_among_samples(work):
    samples = [(time, POW) for time in range(5, 100, PERIOD)]
    write(work, calls([(0, MAIN), (1000, EXIT)]), watched(0, 1000, [*samples, (100, BLOCKS)]))
    for option in "--hide", "--exclude":
        assert selves(work, option, BLOCKED) == {"main": 900, "main;pow": 100}
        assert work.profile(option, BLOCKED).function("main")["cpu_ns"] == 100000


def test_raw_times_keep_the_runtime_s_samples(dump):
    assert selves(dump, "--raw-times", "--focus", "beta")["beta"] == 150


def test_a_library_has_its_share(work):
    write(work, calls([(0, MAIN), (400, EXIT)]),
          watched(0, 400, [(10, POW), (20, UNNAMED), (30, MAIN), (40, POW)]))
    assert {row["name"]: row["self"] for row in reports.top(work, "--by", "module")} == {
        "/no/libm.so.6": "~300us", "/no/program": "~100us"}


def test_top_marks_estimates_and_has_cpu_times(dump):
    rows = {row["name"]: row for row in reports.top(dump, "--columns", "self,total,calls,cpu")}
    marked = {name: "".join("~" if row[column].startswith("~") else "=" for column in
                            ("self", "total")) for name, row in rows.items()}
    assert marked == {"main": "==", "alpha": "~=", "beta": "~=", "pow": "~~", "[libm.so.6]": "~~",
                      KERNEL: "~~", BLOCKED: "==", RUNNABLE: "=="}
    assert rows["pow"]["calls"] == rows[KERNEL]["calls"] == "-"
    assert [reports.nanoseconds(rows[name]["cpu"]) for name in ("main", "alpha", "pow")] == [
        800000, 200000, 150000]
    assert ": 3 calls, " in dump.fprof("top").stdout


def test_tree_marks_estimates_and_says_who_waits(dump):
    lines = dump.fprof("tree").stdout.splitlines()
    assert next(line for line in lines if line.endswith(" pow")).split() == [
        "~150us", "15.0%", "~150us", "-", "pow"]
    callers = dump.fprof("tree", "--callers", "--focus", BLOCKED).stdout.splitlines()
    assert [line.split()[-1] for line in callers[2:5]] == [BLOCKED, "alpha", "main"]


def test_every_format_has_the_same_sums(dump):
    by_name = {path.split(";")[-1]: 1000 * us for path, us in WHOLE.items()}
    table = reports.table(dump)
    assert {name: int(row["self_ns"]) for name, row in table.items()} == by_name
    assert table["pow"]["calls"] == ""
    callgrind = Callgrind(dump.fprof("convert", "--to", "callgrind").stdout)
    assert +callgrind.self_cost == by_name
    assert callgrind.header["totals"].split() == ["1000000", "3"]
    folded = dump.fprof("convert", "--to", "folded").stdout
    assert {path: int(ns) / 1000 for path, ns in re.findall(r"(.*) (\d+)", folded)} == WHOLE


def test_timelines_have_the_waits_and_no_samples(dump):
    slices = [(s.name, s.depth, s.start_ns // 1000, s.end_ns // 1000) for s in reports.slices(dump)]
    assert slices == [("main", 0, 0, 1000), ("alpha", 1, 100, 400), (BLOCKED, 2, 150, 250),
                      ("beta", 1, 500, 900), (RUNNABLE, 2, 600, 700)]
    assert [line.strip(" {}()") for line in reports.replay(dump) if "[" in line] == [
        BLOCKED, RUNNABLE]


def test_a_wait_across_records_is_one_wait(work):
    idle = [watched(start, start + 10, [], state=BLOCKS) for start in (200, 210)]
    write(work, calls(CALLS), watched(0, 200, [(150, BLOCKS)]),
          watched(220, 1000, [(250, RUNS)], state=BLOCKS), *idle)
    blocked = work.profile().function(BLOCKED)
    assert (blocked["calls"], blocked["max_ns"]) == (1, 100000)


def test_a_wait_does_not_spill_into_the_next_call(work):
    write(work, calls(CALLS), watched(0, 1000, [(300, BLOCKS), (402, RUNS)]))
    assert [path for path in selves(work) if BLOCKED in path] == [f"main;alpha;{BLOCKED}"]


def test_a_thread_with_no_hooks_is_under_the_root(work):
    events = [(50, POW), (100, POW), (150, IN_KERNEL), (155, BLOCKS), (210, RUNS), (220, UNKNOWN)]
    write(work, calls(CALLS), watched(0, 220, events, tid=101, name="worker"))
    assert selves(work, "--thread", "worker") == {
        "pow": 100, KERNEL: 50, BLOCKED: 55, "[untraced]": 15}


def test_time_around_the_calls_is_under_the_root(work):
    events = [(10, POW), (20, BLOCKS), (70, RUNS), (450, HELPER), (600, BLOCKS)]
    write(work, calls([(100, ALPHA), (400, EXIT)]), watched(0, 700, events))
    assert selves(work) == {"pow": PERIOD, BLOCKED: 150, "alpha": 300, "[untraced]": PERIOD}


def test_near_a_pause_only_an_open_call_counts(work):
    runs, blocks = RUNS + IN_CALLS_ONLY, BLOCKS + IN_CALLS_ONLY
    events = [(10, POW), (20, blocks), (70, runs), (150, blocks), (250, runs), (450, POW)]
    write(work, calls([(100, ALPHA), (400, EXIT)]), watched(0, 700, events, state=runs))
    assert selves(work) == {"alpha": 200, f"alpha;{BLOCKED}": 100}


def test_time_that_was_not_watched_stays_the_call_s_own(work):
    samples = [(time, POW) for time in range(5, 100, PERIOD)]
    write(work, calls([(0, MAIN), (1000, EXIT)]), watched(0, 100, samples))
    assert selves(work) == {"main": 900, "main;pow": 100}


def test_a_few_samples_do_not_claim_a_long_time(work):
    """Four samples are believed for up to 4 + 2 × 2 + 1 periods."""
    write(work, calls([(0, MAIN), (5000, EXIT)]),
          watched(0, 5000, [(time, POW) for time in range(1000, 5000, 1000)]))
    assert selves(work) == {"main": 5000 - 9 * PERIOD, "main;pow": 9 * PERIOD}


def test_a_skipped_function_is_sampled(work):
    skipped = record(SKIPPED, pack(1, 1, PROGRAM, 1, 0x20), version=2)
    samples = [(time, ALPHA if 100 < time < 400 else BETA if 500 < time < 900 else MAIN)
               for time in range(25, 1000, PERIOD)]
    write(work, calls(CALLS), watched(0, 1000, samples), skipped)
    assert selves(work) == {"main": 300, "main;alpha": 300, "main;beta": 400}
    alpha = work.profile().function("alpha")
    assert (alpha["kind"], alpha["calls"]) == ("sampled", 0)


def test_a_module_is_known_under_another_path(work):
    write(work, calls(CALLS), watched(0, 1000, HISTORY, program=frames.module("/real/program")))
    assert selves(work) == WHOLE


def test_exec_divides_a_thread_s_time(work):
    events = [(20, BLOCKS), (50, RUNS), (520, BLOCKS), (590, RUNS)]
    write(work, calls([(0, ALPHA), (100, EXIT)]), calls([(500, BETA), (600, EXIT)], key=2),
          watched(0, 600, events))
    assert selves(work) == {"alpha": 70, f"alpha;{BLOCKED}": 30, "beta": 30, f"beta;{BLOCKED}": 70}


def test_two_runs_keep_their_own_samples(dump):
    (dump / "fprof.out").rename(dump / "first")
    write(dump, calls([(0, HELPER), (100, EXIT)], key=2), watched(0, 1000, [(5, POW)]), key=2)
    assert selves(dump, "first", "fprof.out") == {**WHOLE, "helper;pow": 100}


def test_what_keep_last_dropped_is_left_out(work):
    dropped = record(DROPPED, pack(START + 200000), version=2)
    write(work, dropped, watched(0, 300, [(10, POW), (20, BLOCKS), (290, RUNS), (295, POW)]))
    assert selves(work) == {BLOCKED: 90, "pow": PERIOD}


def test_more_waits_than_a_batch_holds(work):
    turns = [[(time + step, code) for time in range(start, start + 40000, 2)
              for step, code in ((0, BLOCKS), (1, RUNS))] for start in range(0, 200000, 40000)]
    write(work, calls([(0, MAIN), (200000, EXIT)]),
          *(watched(part[0][0], part[0][0] + 40000, part) for part in turns))
    assert selves(work) == {"main": 100000, f"main;{BLOCKED}": 100000}
    assert work.profile().function(BLOCKED)["calls"] == 100000


def test_top_names_the_option_when_waiting_dominates(work):
    for end, is_named in (90000, True), (10000, False):
        write(work, calls([(0, MAIN), (100000, EXIT)]),
              watched(0, 100000, [(0, BLOCKS), (end, RUNS)]))
        assert ("--on-cpu" in work.fprof("top").stdout) == is_named
        assert "is waiting" not in work.fprof("top", "--on-cpu").stdout


def test_a_thread_that_the_kernel_s_records_lack_is_mentioned(work):
    write(work, calls([(0, MAIN), (100000, EXIT)]), watched(0, 100000, [], tid=7))
    assert "PID namespace" in work.profile().warnings


def test_on_cpu_needs_cpu_records(work):
    write(work, calls(CALLS))
    assert "record --cpu" in work.fprof("top", "--on-cpu", status=None).stderr


@pytest.mark.parametrize("events", [[(110, 99)], [(2000, POW)]], ids=["code", "time"])
def test_a_damaged_track_is_reported(work, events):
    good = frames.split(watched(0, 1000, [(110, POW)]))[0]
    body = pack(1000 * events[0][0], events[0][1])
    write(work, calls(CALLS), record(CPU, good.head, body, version=2))
    profile = work.profile()
    assert "damaged" in profile.warnings and profile.total_ns == 10**6
