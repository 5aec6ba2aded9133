"""Recording every call, against hooks that only read the clock, and against uftrace."""
import os

from figures import show, size
from lab import Lab
from workloads import UFTRACE_OPTIONS


def with_a_free_core(lab: Lab, name: str, program: str) -> None:
    is_real = name != "fib"
    empty, paused = program, f"fprof record --paused -o paused {program}"
    floor, precise, sampled, empty_times, paused_times = lab.race(
        lab.floor(program), f"fprof record -o precise {program}",
        f"fprof record --clock sampled -o sampled {program}", empty, paused, slow=(empty, paused))
    calls = lab.calls("precise")
    show(f"{name}: the floor, {calls / 1e6:.1f} M calls", floor * (1e9 / calls), "ns a call")
    show(f"{name}: glibc's empty hooks", empty_times / floor, "× floor")
    show(f"{name}: precise clock", precise / floor, "× floor", most=1.4 if is_real else 1.8)
    show(f"{name}: sampled clock", sampled / floor, "× floor", most=0.7 * is_real)
    show(f"{name}: paused", paused_times / empty_times, "× empty", most=2)
    show(f"{name}: precise dump", size("precise") / calls, "bytes a call", most=is_real)
    show(f"{name}: sampled dump", size("sampled") / calls, "bytes a call", most=0.25 * is_real)
    (uftrace,) = lab.race(f"uftrace record {UFTRACE_OPTIONS[name]} {program}", rounds=1)
    show(f"{name}: uftrace", (uftrace / floor).best, "× floor")
    show(f"{name}: uftrace's data", size("uftrace.data") / calls, "bytes a call")
    lab.output("rm -r uftrace.data")


def with_busy_cores(lab: Lab, name: str, program: str) -> None:
    """The target is what recording cost when every thread compressed its own events."""
    copies = f"sh -c '{f'{program} & ' * len(os.sched_getaffinity(0))}wait'"
    floor, precise = lab.race(lab.floor(copies), f"fprof record {copies}", rounds=3)
    show(f"{name}: precise clock, all cores busy", precise / floor, "× floor", most=1.6)


def measure(lab: Lab) -> None:
    lab.prepare("js", "json", "fib", "floor.so")
    with_a_free_core(lab, "fib", "./fib 36")
    for name in "js", "json":
        program = f"./{name} {lab.size_for_a_second(lab.floor(f'./{name}'))}"
        with_a_free_core(lab, name, program)
        with_busy_cores(lab, name, program)
