"""What a span costs."""
from figures import show
from lab import Lab
from workloads import SOURCES


def measure(lab: Lab) -> None:
    program = lab.program("spans", "gcc", f"{SOURCES}/spans.c", f"-I{lab.build}/include",
                          f"-L{lab.libdir}", f"-Wl,-rpath,{lab.libdir}", "-lfprof")
    floor, traced = lab.race(lab.floor(f"{lab.program('fib')} 36"), f"{program} 48315633")
    show("a span", traced / floor, "× floor", most=2.5)
