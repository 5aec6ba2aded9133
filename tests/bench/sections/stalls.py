"""How often a busy thread is held up for over 100 µs, with a core free for the recorder."""
import statistics

from figures import show
from lab import Lab


def measure(lab: Lab) -> None:
    program = lab.program("stalls")
    # The machine's own stalls come in bursts, in either run, so this takes medians.
    turns = [[float(lab.output(command)) for command in (program, f"fprof record {program}")]
             for _ in range(lab.rounds)]
    unrecorded, recorded = (statistics.median(turn[i] for turn in turns) for i in (0, 1))
    show("stalls, not recorded", unrecorded, "a second")
    show("more stalls when every call is recorded", recorded - unrecorded, "a second", most=20)
