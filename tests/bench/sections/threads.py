"""What busy, short and idle threads cost."""
import os

from figures import show, size
from lab import Lab


def measure(lab: Lab) -> None:
    json, program = lab.program("json"), lab.program("threads")
    # With one thread on one core, the recorder has no free core in either run.
    core = min(os.sched_getaffinity(0))
    one, two = lab.race(f"taskset -c {core} fprof record {json} 20 1", f"fprof record {json} 20 2")
    show("json: a call in one of two busy threads", two / one, "× one thread", most=1.15)
    short = f"{program} short"
    plain, traced = lab.race(f"{short} 10000", f"fprof record {short} 10000")
    show("10,000 short threads: each", (traced - plain) * 100, "µs", most=50)
    show("10,000 short threads: dump", size("fprof.out") / 1e6, "MB", most=4)
    preloaded = f"env LD_PRELOAD={lab.libdir}/libfprof.so.1"
    many, few = (lab.megabytes(f"{preloaded} {short} {count}") for count in (10000, 100))
    show("10,000 short threads: memory", many / few, "× that of 100")
    more = lab.megabytes(f"{preloaded} {program} live 200") - lab.megabytes(f"{program} live 200")
    show("a live thread", more / 200, "MB", most=1)
