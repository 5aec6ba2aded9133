"""How far fprof's self times agree with perf's samples of the same program, uninstrumented.

The figure is the overlap of the two distributions over functions: 1 is the same, 0 is disjoint.
A sample in code that has no hooks goes to the function that called it, as fprof's time does.
"""
import re
from collections import Counter
from pathlib import Path

from lab import Lab
from workloads import LIBRARY_HEADERS

Stack = list[tuple[str, str]]  # address and symbol, innermost first


def sample(lab: Lab, command: str) -> list[Stack]:
    """Gives only the frames that lie in the program itself."""
    program = str(Path(command.split()[0]).resolve())
    options = "-qN -o perf.data -e cpu-clock -F 4000 --call-graph dwarf,2048"
    lab.output(f"perf record {options} {command}")
    script = lab.output("perf script -i perf.data -F ip,sym,dso --no-inline --no-demangle")
    Path("perf.data").unlink()
    frame = re.compile(r"^\s*(\S+) (\S+) \((.*)\)$", re.M)
    return [
        [(address, symbol) for address, symbol, module in frame.findall(stack) if module == program]
        for stack in script.split("\n\n")
    ]


def by_symbol(stacks: list[Stack]) -> Counter[str]:
    """For hooks that were added after inlining."""
    return Counter(stack[0][1] for stack in stacks if stack)


def by_source_function(lab: Lab, program: str, stacks: list[Stack]) -> Counter[str]:
    """For gcc's hooks, which inlined functions have too, unless they are the standard library's."""
    Path("addresses").write_text("\n".join({address for stack in stacks for address, _ in stack}))
    listing = lab.output(f"addr2line -aifC -e {program} <addresses")
    hooked = {}
    for address, frames in re.findall(r"^0x(\w+)\n((?:(?!0x).*\n)*)", listing, re.M):
        lines = frames.splitlines()
        hooked[int(address, 16)] = [
            name for name, place in zip(lines[::2], lines[1::2])
            if not any(part in place for part in (*LIBRARY_HEADERS, "??"))
        ]
    names = ([name for at, _ in stack for name in hooked[int(at, 16)]] for stack in stacks)
    return Counter(found[0] for found in names if found)


def overlap(lab: Lab, samples: Counter[str], dump: str, options: str = "") -> float:
    ours: Counter[str] = Counter()
    for function in lab.functions(dump, options):
        ours[function["name"]] += function["self_ns"]
    return sum(min(ours[name] / ours.total(), n / samples.total()) for name, n in samples.items())
