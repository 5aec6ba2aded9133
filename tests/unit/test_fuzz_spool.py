"""A short, seeded run of fuzz_spool.c. FPROF_FUZZ_SECONDS=1200 makes it a long one."""
import os
import re
import struct
from pathlib import Path

from support import frames
from support.errand import spools_in
from support.workspace import LINKED, ROOT

SANITIZERS = ["-fsanitize=fuzzer,address,undefined", "-fno-sanitize-recover=all"]
HEADER, CATALOG, BLOCK, SPANS, RING, STACK, MARKS = range(7)


def change(part, offset, data):
    return struct.pack("<BHB", part, offset, len(data) - 1) + data


def test_no_spool_breaks_its_reader(work):
    sources = [path for folder in ("os", "format", "config", "store")
               for path in (ROOT / "libraw" / folder).glob("*.c")]
    work.run("clang", "-g", "-D_GNU_SOURCE", f"-I{ROOT}", *SANITIZERS,
             Path(__file__).with_name("fuzz_spool.c"), *sources, "-l:libzstd.a", "-o", "fuzz")
    work.compile(ROOT / "tests/cli/compatibility/killed.c", "-pthread", *LINKED)
    work.run("./program", status=-9)
    (spool,) = spools_in(work)
    seeds = [change(part, offset, b"\xff" * 4) for part in range(7) for offset in range(0, 40, 4)]
    seeds += [change(BLOCK, 36, b"\1"), change(HEADER, 16, b"\xff\xff")]
    (work / "corpus").mkdir()
    for number, seed in enumerate(seeds):
        (work / f"corpus/{number}").write_bytes(bytes([number % 2]) + seed)
    (work / "corpus/frames").write_bytes(frames.names({1: "x" * 30, 2: "y"}) * 3)
    seconds = int(os.environ.get("FPROF_FUZZ_SECONDS", 0))
    length = f"-max_total_time={seconds}" if seconds else "-runs=3000"
    log = work.run("./fuzz", "corpus", "-seed=1", "-max_len=512", "-timeout=60", length,
                   "-print_coverage=1", env={"FPROF_FUZZ_SPOOL": str(spool)},
                   timeout=seconds + 1000, errors="replace").stderr
    reached = set(re.findall(r"^COVERED_FUNC: .* edges: \S+ (\w+)", log, re.MULTILINE))
    assert {"encode_events", "give_notice", "spool_encode_taken", "read_headers"} <= reached
