"""What --cpu adds to a recording of js, and to one that switches 100,000 times a second."""
from figures import show, size
from lab import Lab
from workloads import SOURCES

IS_LONG = True
SWITCHES = 100000


def measure(lab: Lab) -> None:
    js = lab.program("js-gcc-hooks")
    command = f"{js} {lab.size_for_a_second(js)}"
    for title, options in ("--max-overhead 5%", "--max-overhead 5%"), ("every call", ""):
        without, sampled = lab.race(*(f"fprof record {options} {cpu} {command}"
                                      for cpu in ("", "--cpu")))
        show(f"js, {title}: --cpu adds", (sampled - without) / without * 100, "%", most=3)

    program = lab.program("switches", "gcc", "$(fprof flags gcc)", f"{SOURCES}/switches.c",
                          "-pthread")
    command = f"{program} {SWITCHES} {lab.output(f'{program} {SWITCHES}').strip()}"
    without, sampled = lab.race(f"fprof record {command}", f"fprof record --cpu {command}")
    show("switches: without --cpu", SWITCHES / without.best / 1000, "thousand/s")
    show("switches: --cpu adds", (sampled - without) / without * 100, "%")
    show("switches: --cpu adds to each", (sampled - without) * (1e6 / SWITCHES), "µs")
    show("switches: each takes", size("fprof.out") / SWITCHES, "bytes")
