"""What a filter adds to a report, and what a report gains from more cores."""
import os

from figures import show
from lab import Lab

# Each matches many of the calls.
PATTERNS = {"js": "duk_hobject_*", "json": "std::*"}
FILTERS = "--focus", "--exclude", "--drop", "--hide"


def measure(lab: Lab) -> None:
    lab.prepare(*PATTERNS)
    for name, arguments in ("js", "100"), ("json", "30 2"):
        lab.output(f"fprof record ./{name} {arguments}")
        one_core = f"taskset -c {min(os.sched_getaffinity(0))} fprof top"
        others = [f"fprof top {option} '{PATTERNS[name]}'" for option in FILTERS]
        plain, alone, *filtered = lab.race("fprof top", one_core, *others, rounds=3,
                                           slow=[one_core])
        show(f"{name}: top", plain * (1e9 / lab.calls("fprof.out")), "ns a call")
        show(f"{name}: top on one core", alone / plain, "× top")
        for option, times in zip(FILTERS, filtered):
            show(f"{name}: top {option} '{PATTERNS[name]}'", times / plain, "× top", most=1.3)
