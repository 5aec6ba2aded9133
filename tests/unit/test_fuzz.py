"""A short, seeded run of fuzz_reader.c. FPROF_FUZZ_SECONDS=1200 makes it a long one."""
import os
import re
import struct
from pathlib import Path

from support import frames
from support.frames import EXIT, FIRST_ENTRY, pack
from support.workspace import LINKED, ROOT

SCENES = ["spans", "marks", "coroutines", "pauses", "family"]
# A function that was inlined would be missing from the list of those that were reached.
SANITIZERS = ("-O1 -finline-hint-functions -fsanitize=fuzzer-no-link,address,undefined "
              "-fno-sanitize-recover=all")
OUTPUTS = 14
SEAM = 1 << 20


def without_zstd(frame):
    events, rest = b"", frame.body
    if frame.kind == frames.EVENTS:
        codes, deltas, rest = frame.columns()
        events = bytes(byte for pair in zip(codes, deltas) for byte in pair)
    pieces = (struct.pack("<H", len(piece)) + piece for piece in (frame.head, events, rest))
    return bytes([frame.kind]) + b"".join(pieces)


def made_up():
    """What a short run does not hold: the later kinds of record, and a seam in a thread."""
    def events(codes, first_event, stack, lowest):
        return frames.events(codes, [1, 2, 3], first_event=first_event, depth=len(stack),
                             stack=stack, start_ns=10000 * (first_event - SEAM + 5),
                             alive_ns=len(codes), lows=pack(lowest, 0, 0))

    module, (a, b, c) = frames.module("/no/program"), range(FIRST_ENTRY, FIRST_ENTRY + 3)
    switches = pack(100, 16, 5000, 2, 20000, 3, 500, 1, 900, 8)
    track = pack(1, 100, "program", 101, "thread", 0, 90000, 1, 60000, 2, len(switches))
    return b"".join([
        frames.record(frames.RUN, pack(1, 9, 9, 0, 0, 0, 0, 0, "h", "c", 0, 1, "0", 5, "job", 24)),
        events([b, c, EXIT, c], SEAM - 4, [a], 1), events([EXIT, c], SEAM, [a, b, c], 2),
        events([c, EXIT], SEAM + 2, [a, b, c], 3), events([EXIT] * 2, SEAM + 4, [a, b, c], 1),
        frames.record(frames.SKIPPED, pack(1, 1, module, 1, 2), version=2),
        frames.record(frames.NOTICE, pack(1, 7, 13, "/bin/su", "it is set-user-ID"), version=2),
        frames.record(frames.DROPPED, pack(10002), version=2),
        frames.record(frames.CPU, pack(9000, 90000, 10000, 1, module, 1, 2, 7, 1, track), switches,
                      version=2)])


def write_seeds(work):
    work.compile(Path(__file__).with_name("fuzz_seed.c"), "-pthread", *LINKED)
    (work / "corpus").mkdir()
    dumps = {"made-up": made_up()}
    for scene in SCENES:
        clock = "sampled" if scene == "family" else "precise"
        work.fprof("record", "--clock", clock, "./program", scene)
        dumps[scene] = (work / "fprof.out").read_bytes()
    for number, (scene, dump) in enumerate(dumps.items()):
        records = [without_zstd(frame) for frame in frames.split(dump)]
        for output in range(OUTPUTS):
            for options in (0, (37 * output + 64 * number + 1) % 256):
                seed = bytes([output, options]) + b"".join(records)
                (work / f"corpus/{scene}-{output}-{options}").write_bytes(seed)


def test_no_input_breaks_the_reader_or_a_writer(work):
    work.run("cmake", "-S", ROOT, "-B", "build", "-DFPROF_TESTS=ON", "-DCMAKE_C_COMPILER=clang",
             "-DCMAKE_BUILD_TYPE=Debug", f"-DCMAKE_C_FLAGS={SANITIZERS}")
    work.run("cmake", "--build", "build", "--target", "fuzz_reader", timeout=1000)
    write_seeds(work)
    seconds = int(os.environ.get("FPROF_FUZZ_SECONDS", 0))
    length = f"-max_total_time={seconds}" if seconds else "-runs=5000"
    log = work.run("build/tests/unit/fuzz_reader", "corpus", "-seed=1", "-max_len=4096",
                   "-timeout=60", "-print_coverage=1", length, timeout=seconds + 1000,
                   errors="replace").stderr
    print(*re.findall(r"^#\d+\s+DONE.*", log, re.MULTILINE))
    reached = set(re.findall(r"^COVERED_FUNC: .* edges: \S+ (\w+)", log, re.MULTILINE))
    assert {"player_play", "nesting_begin_span", "mark_args_next", "filter_apply", "profile_build",
            "write_callgrind", "write_perfetto", "rejoin_after_skip", "add_skipped", "add_notice",
            "add_dropped", "cpu_lives_join"} - reached == set()
