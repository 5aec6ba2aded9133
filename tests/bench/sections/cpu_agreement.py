"""How far record --cpu agrees with perf on the normal build, with each library as one row."""
import csv
import re
from collections import Counter
from pathlib import Path

from figures import show
from lab import Lab

IS_LONG = True
KERNEL = "[kernel]"
SECONDS = 2


def row_of(symbol: str, module: str, command: str) -> str:
    """A function of the program together with its clones, a whole library, or the kernel."""
    if symbol == KERNEL or module.startswith("[kernel"):
        return KERNEL
    path = Path(module).resolve()
    return re.split("[. ]", symbol)[0] if path == Path(command.split()[0]).resolve() else path.name


def perf_rows(lab: Lab, command: str) -> Counter[str]:
    lab.output(f"perf record -qN -o perf.data -e cpu-clock -F 4000 {command}")
    script = lab.output("perf script -i perf.data -F ip,sym,dso --no-demangle")
    rows: Counter[str] = Counter()
    for (symbol, module), count in Counter(re.findall(r"\S+ (.*) \((.*)\)$", script, re.M)).items():
        rows[row_of(symbol, module, command)] += count
    return rows


def our_rows(lab: Lab, command: str, options: str, with_kernel: bool) -> Counter[str]:
    lab.output(f"fprof record --cpu {options} {command}")
    table = lab.output("fprof convert --to csv --on-cpu --names raw --columns self,module,name")
    rows: Counter[str] = Counter()
    for self_ns, module, name in csv.reader(table.splitlines()[1:]):
        if with_kernel or name != KERNEL:
            rows[row_of(name, module, command)] += int(self_ns)
    return rows


def overlap(ours: Counter[str], theirs: Counter[str]) -> float:
    """1 for the same distribution, and 0 for disjoint ones."""
    our_total, their_total = ours.total(), theirs.total()
    return sum(min(ours[row] / our_total, count / their_total) for row, count in theirs.items())


def measure(lab: Lab) -> None:
    for name in "js", "json":
        normal, hooked = lab.prepare(f"{name}-gcc", f"{name}-gcc-hooks")
        size = SECONDS * lab.size_for_a_second(normal)
        theirs = perf_rows(lab, f"{normal} {size}")
        for title, program, options, least in (
                ("--max-overhead 5%", hooked, "--max-overhead 5%", 0.85),
                ("every call", hooked, "", 0), ("no hooks", normal, "", 0)):
            # For an ordinary user, perf leaves the kernel out.
            ours = our_rows(lab, f"{program} {size}", options, KERNEL in theirs)
            show(f"{name}: --cpu, {title}", overlap(ours, theirs), "of perf", least=least)
        show(f"{name}: perf again", overlap(perf_rows(lab, f"{normal} {size}"), theirs), "of perf")
