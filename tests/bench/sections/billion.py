"""A billion calls: how time and memory grow, and seeking in the dump."""
from pathlib import Path

from figures import Times, show
from lab import Lab

SMALL, LARGE = 70, 700  # rounds of js


def compare_sizes(lab: Lab, job: str, command: str, rounds: int) -> Times:
    """Returns the times of the large run."""
    small, large = (f"/usr/bin/time -f %M -o {size}.kb {command.format(size)}"
                    for size in (SMALL, LARGE))
    short, long = lab.race(small, large, rounds=rounds)
    memory = int(Path(f"{LARGE}.kb").read_text()) / int(Path(f"{SMALL}.kb").read_text())
    show(f"{job}: time for ten times the calls", long / short, "×", most=11)
    show(f"{job}: memory for ten times the calls", memory, "×")
    return long


def measure(lab: Lab) -> None:
    recording = compare_sizes(lab, "record", f"fprof record -o {{0}} {lab.program('js')} {{0}}", 1)
    top = compare_sizes(lab, "top", "fprof top {0}", 2)
    show("calls in the larger run", lab.calls(str(LARGE)) / 1e9, "billion", least=1)
    middle_ms = int(recording.best * 500)
    seeks = {"replay --tail 20": f"fprof replay --tail 20 {LARGE}",
             "top over 10 ms": f"fprof top --time {middle_ms}ms..{middle_ms + 10}ms {LARGE}"}
    for name, times in zip(seeks, lab.race(*seeks.values(), rounds=3)):
        show(name, times / top * 100, "% of top", most=5)
