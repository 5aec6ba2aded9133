"""Naming functions in a large program."""
from pathlib import Path

from figures import show
from lab import Lab
from workloads import INSTRUMENT


def measure(lab: Lab) -> None:
    source = Path("symbols.c")
    if not source.exists():
        functions = "".join(f"void f{i}(void) {{ __asm__(\"\"); }}\n" for i in range(45000))
        calls = "".join(f"f{i * 22}();" for i in range(2000))
        source.write_text(f"{functions}int main(void) {{ {calls} }}\n")
    program = lab.program("symbols", "gcc", "-O0", INSTRUMENT, "symbols.c")
    lab.output(f"fprof record --no-names {program}")
    symbols, lines = lab.race("fprof top", "fprof convert --to json")
    show("naming 2,000 of 45,000 functions", symbols, "s", most=0.2)
    show("the same with files and lines", lines, "s", most=0.2)
    json = lab.program("json")
    # On its own: as the difference between two recordings it would drown in the noise.
    without, adding = lab.race(f"fprof record --no-names {json}", "fprof symbolize")
    show("json: adding the names", adding / without * 100, "% of record", most=10)
