"""Cut, spliced, changed, foreign and oversized dumps."""
import json
import random
import re
import struct
import subprocess
from collections import Counter

import pytest

from support import frames
from support.frames import EXIT, FIRST_ENTRY
from support.workspace import LINKED, ROOT

# Each stage is a frame, which starts and ends three calls deep.
STAGES = 6
SOURCE = """
#include "fprof.h"
static void leaf(void) {}
static void pause_here(void) { fprof_flush(); }
#define STAGE(n) static void stage##n(void) { for (int i = 0; i <= 100 * n; i++) leaf(); }
STAGE(0) STAGE(1) STAGE(2) STAGE(3) STAGE(4) STAGE(5)
static void run(void (*stage)(void)) { stage(); pause_here(); }
int main(void) { run(stage0); run(stage1); run(stage2); run(stage3); run(stage4); run(stage5); }
"""


def calls_of(stages):
    calls = Counter()
    for n in stages:
        calls.update({"main": int(n == 0), "main;run": 1, "main;run;pause_here": 1,
                      f"main;run;stage{n}": 1, f"main;run;stage{n};leaf": 100 * n + 1})
    return +calls


def all_but(*lost):
    return calls_of(n for n in range(STAGES) if n not in lost)


def calls_in(profile):
    return +Counter(profile.paths())


def says_about(profile, lost_calls):
    """The figure comes from a count of events, a few of which are not calls."""
    (figure,) = re.findall(r"about (\d+) calls", profile.warnings)
    return int(figure) == pytest.approx(lost_calls, abs=12)


@pytest.fixture(scope="module")
def dump(module_work):
    module_work.record(module_work.write("stages.c", SOURCE), *LINKED)
    return (module_work / "fprof.out").read_bytes()


@pytest.fixture(scope="module")
def stages(dump):
    found = [frame for frame in frames.split(dump) if frame.entries()]
    assert len(found) == STAGES
    return found


def read(work, data):
    (work / "fprof.out").write_bytes(data)
    return work.profile()


def refusal(work, data):
    (work / "fprof.out").write_bytes(data)
    done = work.fprof("top", status=1)
    assert done.stdout == "" and done.stderr.count("\n") == 1 and "fprof.out" in done.stderr
    return done.stderr


def changed(data, offset, bits):
    return data[:offset] + bytes([data[offset] ^ bits]) + data[offset + 1:]


def test_an_intact_dump_gives_no_warning(work, dump):
    profile = read(work, dump)
    assert (calls_in(profile), profile.warnings) == (all_but(), "")
    work.run("zstd", "-t", "fprof.out")


@pytest.mark.parametrize("kept", [0, 1, 4, 5, 20, -4, -1])
def test_a_cut_dump_keeps_the_frames_before(work, dump, stages, kept):
    kept %= len(stages[3].bytes)
    profile = read(work, dump[:stages[3].offset + kept])
    assert calls_in(profile) == calls_of(range(3))
    assert "incomplete" in profile.warnings
    assert not kept or f"offset {stages[3].offset}: {kept} byte" in profile.warnings


def test_a_dump_without_its_start_keeps_names_and_parents(work, dump, stages):
    profile = read(work, dump[stages[2].offset - 10:])
    assert calls_in(profile) == all_but(0, 1)
    assert "offset 0: 10 bytes" in profile.warnings and says_about(profile, 107)


def test_any_changed_byte_costs_only_its_frame(work, dump, stages):
    frame, choose = stages[2], random.Random(1)
    size = len(frame.bytes)
    for at in [*range(12), *choose.sample(range(12, size - 4), 40), size - 1]:
        profile = read(work, changed(dump, frame.offset + at, choose.randrange(1, 256)))
        if not profile.warnings:  # zstd has bits that mean nothing
            assert calls_in(profile) == all_but()
            continue
        assert calls_in(profile) == all_but(2)
        assert f"offset {frame.offset}: {size} bytes" in profile.warnings
        assert says_about(profile, 204)


def test_damage_to_the_other_records_loses_no_call(work, dump):
    for frame in frames.split(dump):
        if not frame.entries():
            profile = read(work, changed(dump, frame.offset + len(frame.bytes) - 1, 1))
            assert calls_in(profile) == all_but()
            assert f"offset {frame.offset}:" in profile.warnings


def test_a_stretch_that_is_removed_or_zeroed(work, dump, stages):
    start, end = stages[1].offset + 30, stages[3].offset + 30
    for filling in (b"", bytes(end - start), bytes(3 << 20)):
        profile = read(work, dump[:start] + filling + dump[end:])
        assert calls_in(profile) == all_but(1, 2, 3)
        assert f"offset {stages[1].offset}:" in profile.warnings


def test_a_whole_frame_that_is_missing_is_noticed(work, dump, stages):
    profile = read(work, dump[:stages[1].offset] + dump[stages[2].offset:])
    assert calls_in(profile) == all_but(1)
    assert says_about(profile, 104)
    assert profile.function("[lost]")["total_ns"] > 0


def test_frames_that_are_repeated_or_out_of_order_count_once(work, dump, stages):
    middle = b"".join(stages[n].bytes for n in (3, 1, 1, 2, 3, 0))
    profile = read(work, dump[:stages[1].offset] + middle + dump[stages[4].offset:])
    assert (calls_in(profile), profile.warnings) == (all_but(), "")


@pytest.mark.parametrize("noise", [
    b"some text\n", b"\x28\xb5\x2f\xfd" * 100000, frames.compress(b"another zstd file, intact"),
    random.Random(2).randbytes(200000)], ids=["text", "magic", "zstd", "random"])
def test_what_is_spliced_in_is_skipped(work, dump, stages, noise):
    profile = read(work, dump[:stages[2].offset] + noise + dump[stages[2].offset:])
    assert calls_in(profile) == all_but()
    assert f"offset {stages[2].offset}: {len(noise)} bytes" in profile.warnings


def test_many_damaged_places_take_few_lines(work, dump):
    profile = read(work, b"".join(b"?" + frame.bytes for frame in frames.split(dump)))
    assert calls_in(profile) == all_but()
    assert f"{len(frames.split(dump))} places" in profile.warnings
    assert profile.warnings.count("\n") < 8


def test_dumps_can_be_concatenated(work, module_work, dump, stages):
    work.fprof("record", module_work / "program")
    other = (work / "fprof.out").read_bytes()
    for second in (other, dump):
        profile = read(work, dump + second)
        assert (calls_in(profile), profile.warnings) == (all_but() + all_but(), "")
    profile = read(work, dump[:stages[3].offset + 9] + other)
    assert calls_in(profile) == calls_of(range(3)) + all_but()


def test_standard_input_may_be_a_file_or_a_pipe(work, dump):
    expected = read(work, dump).document
    for command in ("fprof convert --to json - < fprof.out",
                    "cat fprof.out | fprof convert --to json -",
                    "fprof convert --to json <(cat fprof.out)"):
        assert json.loads(work.run("bash", "-c", command).stdout) == expected


def test_an_endless_pipe_of_something_else_is_refused(work):
    done = work.run("bash", "-c", "ulimit -f 200000; yes | fprof top -", status=1)
    assert "standard input is not an fprof dump" in done.stderr


def test_what_is_no_dump_is_refused_in_one_line(work, module_work, dump):
    assert "No such file" in work.fprof("top", status=1).stderr
    assert "directory" in work.fprof("top", ".", status=1).stderr
    assert "empty" in work.fprof("top", "-", status=1, stdin=subprocess.DEVNULL).stderr
    assert "empty" in refusal(work, b"")
    for foreign in (b"x", dump[:20], (module_work / "program").read_bytes(),
                    frames.compress(b"another zstd file, intact")):
        assert "not an fprof dump" in refusal(work, foreign)


def test_a_huge_foreign_file_is_not_read_through(work):
    with open(work / "disk", "wb") as file:
        file.truncate(1 << 40)
    assert "not an fprof dump" in work.fprof("top", "disk", status=1, timeout=60).stderr


def test_unknown_records_and_padding_are_skipped_in_silence(work, dump, stages):
    extra = frames.record(99, b"head", b"body") + struct.pack("<II", 0x184D2A50, 3) + b"pad"
    profile = read(work, extra + dump[:stages[2].offset] + extra + dump[stages[2].offset:] + extra)
    assert (calls_in(profile), profile.warnings) == (all_but(), "")


def test_a_newer_version_is_refused_by_name(work, dump):
    newer = frames.record(frames.RUN, b"", version=7)
    for data in (newer, dump + newer):
        assert re.search("version 7.*newer fprof", refusal(work, data))


CALL = [FIRST_ENTRY, EXIT]


@pytest.mark.parametrize("make", [
    lambda: frames.record(frames.NAMES, bytes(33 << 20)),
    lambda: b"\x28\xb5\x2f\xfd\xe4" + struct.pack("<Q", 1 << 60) + b"\1\0\0" + bytes(4),
    lambda: frames.events(CALL * 40000, [2], thread=2),
    lambda: frames.events(CALL, [2], thread=2, depth=1 << 22, stack=[FIRST_ENTRY] * (1 << 15)),
    lambda: frames.events(CALL, [2], thread=2, path="/" * 5000),
    lambda: frames.events([FIRST_ENTRY + 1, EXIT], [1], thread=2),
    lambda: frames.names({1: "x" * ((1 << 20) + 1)}),
], ids=["record", "claimed size", "events", "depth", "path", "code", "symbol"])
def test_a_frame_beyond_the_limits_is_skipped(work, make):
    good = frames.events(CALL, [1]) + frames.names({1: "good"})
    profile = read(work, good + make())
    assert profile.calls() == {"good": 1}
    assert f"offset {len(good)}:" in profile.warnings


def test_false_frames_cannot_keep_the_reader_busy(work):
    good, count = frames.events(CALL, [1]) + frames.names({1: "good"}), 10000
    wrong_checksum = frames.record(frames.NAMES, bytes(31 << 20))[:-4] + b"oops"
    # Each claims 31 MiB, and its first block jumps to a run of millions of empty blocks.
    header = b"\x28\xb5\x2f\xfd\xa4" + struct.pack("<I", 31 << 20)
    jumps = [header + (12 * left << 3).to_bytes(3, "little") for left in reversed(range(count))]
    for false_frames in (wrong_checksum * count, b"".join(jumps) + bytes(9 << 20)):
        (work / "fprof.out").write_bytes(good + false_frames)
        done = work.fprof("top", timeout=60)
        assert "good" in done.stdout
        assert f"offset {len(good)}: {len(false_frames)} bytes" in done.stderr


def test_too_many_functions_are_refused(work):
    """The frames after the limit would be refused for their version, had they been read."""
    step = 90000
    data = b"".join(frames.events([], range(n * step, (n + 1) * step)) for n in range(47))
    assert "more than 4194304 functions" in refusal(work, data + frames.record(1, b"", version=3))


def test_too_many_bytes_of_names_are_refused(work):
    data = b"".join(frames.names({1000 * n + i: f"{n} {i}".ljust(65000) for i in range(500)})
                    for n in range(17))
    assert len(data) < 1 << 20
    assert "512 MiB of names" in refusal(work, data + frames.record(1, b"", version=3))


def test_a_stack_that_grows_for_ever_is_not_followed(work):
    count = 65520
    data = b"".join(frames.events([FIRST_ENTRY] * count, [1], first_event=n * count)
                    for n in range(400))
    (work / "fprof.out").write_bytes(data + frames.names({1: "deep"}))
    done = work.fprof("top", "--columns", "calls")
    (calls,) = re.findall(r"(\d+) +deep", done.stdout)
    assert 1 << 22 <= int(calls) <= (1 << 22) + count
    assert "damaged" in done.stderr


@pytest.mark.large
def test_one_changed_byte_loses_under_a_hundredth_of_a_real_program(work):
    duktape = "/usr/share/duktape"
    # With no recorder, which may write a frame that the program writes too.
    work.run(work.compile(
        ROOT / "tests/bench/js.c", f"{duktape}/duktape.c", f"-I{duktape}", "-lm", *LINKED))
    work.fprof("symbolize")
    data = (work / "fprof.out").read_bytes()
    whole, all_frames = work.profile(), frames.split(data)
    total, edges = sum(whole.calls().values()), Counter(whole.edges())
    entries = {frame.offset: frame.entries() for frame in all_frames}
    assert total == sum(entries.values())
    fullest = max(all_frames, key=lambda frame: entries[frame.offset])
    print(f"the fullest frame holds {entries[fullest.offset]} of {total} calls")
    for frame in [fullest, all_frames[0], all_frames[-1], *random.Random(3).sample(all_frames, 3)]:
        profile = read(work, changed(data, frame.offset + len(frame.bytes) // 2, 0xFF))
        assert total - sum(profile.calls().values()) == entries[frame.offset] < total / 100
        assert not Counter(profile.edges()) - edges
        assert f"offset {frame.offset}:" in profile.warnings
