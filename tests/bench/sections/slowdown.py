"""The slowdown against the normal build, for each way of building and recording."""
from figures import show
from lab import Lab
from workloads import WORKLOADS

LIMITED = "fprof record --max-overhead 5%"
MOST_WHEN_LIMITED = {"gcc": 1.15, "clang": 1.25}
MOST_FOR_EVERY_CALL = {("js", "gcc"): 5, ("json", "gcc"): 4}


def measure_workload(lab: Lab, name: str) -> None:
    size = lab.size_for_a_second(f"./{name}-gcc")
    for family, most in MOST_WHEN_LIMITED.items():
        hooked, early = f"./{name}-{family}-hooks {size}", f"./{name}-before-inlining"
        # What is measured: its command, the share of the work that it does, and its target.
        ways = {
            "--max-overhead 5%": (f"{LIMITED} {hooked}", 1.0, most),
            "every call": (f"fprof record {hooked}", 1.0,
                           MOST_FOR_EVERY_CALL.get((name, family), 0)),
            "not recorded": (hooked, 1.0, 0),
        }
        if family == "gcc":
            # These are so slow that a part of the work takes long enough.
            part = lab.size_for_a_second(early)
            early, share = f"{early} {part}", part / size
            ways |= {
                "before inlining, --max-overhead 5%": (f"{LIMITED} {early}", share, 0),
                "before inlining, every call": (f"fprof record {early}", share, 0),
                "before inlining, not recorded": (early, share, 0),
            }
        commands = [command for command, _, _ in ways.values()]
        normal, *all_times = lab.race(f"./{name}-{family} {size}", *commands, slow=commands[1:])
        show(f"{name}, {family}: the normal build, {size} rounds", normal, "s")
        for (way, (_, share, target)), times in zip(ways.items(), all_times):
            show(f"{name}, {family}: {way}", times / (normal * share), "× normal", most=target)


def measure(lab: Lab) -> None:
    builds = "gcc", "gcc-hooks", "clang", "clang-hooks", "before-inlining"
    lab.prepare(*(f"{name}-{build}" for name in WORKLOADS for build in builds))
    for name in WORKLOADS:
        measure_workload(lab, name)
