"""A short, seeded run of fuzz_reader.c. FPROF_FUZZ_SECONDS=1200 makes it a long one."""
import os
import re
import struct
from pathlib import Path

from support import frames
from support.workspace import LINKED, ROOT

SCENES = ["spans", "marks", "coroutines", "pauses", "family"]
SANITIZERS = "-O1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all"
OUTPUTS = 13


def without_zstd(frame):
    events, rest = b"", frame.body
    if frame.kind == frames.EVENTS:
        codes, deltas, rest = frame.columns()
        events = bytes(byte for pair in zip(codes, deltas) for byte in pair)
    pieces = (struct.pack("<H", len(piece)) + piece for piece in (frame.head, events, rest))
    return bytes([frame.kind]) + b"".join(pieces)


def write_seeds(work):
    work.compile(Path(__file__).with_name("fuzz_seed.c"), "-pthread", *LINKED)
    (work / "corpus").mkdir()
    for number, scene in enumerate(SCENES):
        clock = "sampled" if scene == "family" else "precise"
        work.fprof("record", "--clock", clock, "./program", scene)
        records = [without_zstd(f) for f in frames.split((work / "fprof.out").read_bytes())]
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
            "write_callgrind", "write_perfetto"} <= reached
