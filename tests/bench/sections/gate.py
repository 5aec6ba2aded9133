"""The manual's gate for CI, on json with two threads and a busy neighbour."""
import os
import statistics
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager

from figures import show
from lab import Lab
from workloads import JSON, SOURCES

IS_LONG = True
TRIALS, RUNS = 20, 10
WORK = "40 2"  # rounds and threads
FILTER = "--drop main"  # which only waits
GATE = f"{FILTER} --ignore-below 3% --fail-if 'self>50%' --fail-if 'calls>5%'"


@contextmanager
def busy_neighbour() -> Iterator[None]:
    """Shares two cores with the program, however many the machine has."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(cores)[:2])
    with subprocess.Popen(["sh", "-c", "while :; do :; done"]) as neighbour:
        try:
            yield
        finally:
            neighbour.kill()
            os.sched_setaffinity(0, cores)


def record(lab: Lab, program: str, steps: int, dump: str) -> None:
    lab.output(f"PLANTED_STEPS={steps} fprof record -o {dump} {program} {WORK}")


def planted_share(lab: Lab, program: str, steps: int) -> float:
    shares = []
    for _ in range(5):
        record(lab, program, steps, "share")
        functions = lab.functions("share", FILTER)
        planted = sum(each["self_ns"] for each in functions if each["name"] == "planted()")
        shares.append(planted / sum(each["self_ns"] for each in functions))
    return float(statistics.median(shares))


def steps_for_a_tenth(lab: Lab, program: str) -> int:
    steps = 5000
    for _ in range(2):
        share = planted_share(lab, program, steps)
        steps = round(steps * (1 - share) / share / 9)
    return steps


def judge(side: str) -> subprocess.CompletedProcess[str]:
    old, new = (" ".join(f"{name}-{run}" for run in range(RUNS)) for name in ("old", side))
    done = subprocess.run(f"fprof diff {old} --versus {new} {GATE}",
                          shell=True, capture_output=True, text=True)
    if done.returncode not in (0, 3):
        raise SystemExit(done.stderr)
    return done


def measure(lab: Lab) -> None:
    program = lab.program(
        "json-planted", "g++", "$(fprof flags g++)", "-include", f"{SOURCES}/planted.h", *JSON)
    steps = steps_for_a_tenth(lab, program)
    show("json: the function that is made twice as slow",
         100 * planted_share(lab, program, steps), "% of the time")
    passed = caught = 0
    with busy_neighbour():
        for _ in range(TRIALS):
            for run in range(RUNS):
                for side, factor in ("old", 1), ("same", 1), ("slower", 2):
                    record(lab, program, steps * factor, f"{side}-{run}")
            passed += judge("same").returncode == 0
            caught += "fails: planted" in judge("slower").stderr
    show("json: the gate passes unchanged code", passed, f"of {TRIALS}", least=TRIALS)
    show("json: the gate fails, and names that function", caught, f"of {TRIALS}", least=TRIALS)
