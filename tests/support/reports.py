"""Reads fprof's text reports and timelines back."""
import csv
import io
import json
import re
from dataclasses import dataclass, field
from decimal import Decimal

STALL = "[fprof]"
UNITS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9}


def nanoseconds(text):
    number, unit = re.fullmatch(r"~?([\d.]+)(\w+)", text).groups()
    return int(Decimal(number) * UNITS[unit])


def top(work, *arguments, **options):
    """The rows of `top`, each as {heading: text}."""
    lines = iter(work.fprof("top", *arguments, **options).stdout.splitlines())
    heading = next(line for line in lines if line.endswith(" name"))
    headings, start, rows = heading.split(), heading.index("name"), []
    for line in lines:
        if not re.match(r" *(~?[\d.]+\S*|[-?]) ", line) or "overhead" in line:
            break
        rows.append(dict(zip(headings, [*line[:start].split(), line[start:]], strict=True)))
    return rows


def table(work, *arguments):
    """The rows of the csv, by name."""
    text = work.fprof("convert", "--to", "csv", *arguments).stdout
    return {row["name"]: row for row in csv.DictReader(io.StringIO(text), strict=True)}


@dataclass
class Branch:
    name: str
    total_ns: int = 0
    self_ns: int = 0
    calls: int = 0
    percent: str = ""
    children: list = field(default_factory=list)

    def walk(self):
        for child in self.children:
            yield child
            yield from child.walk()

    def shape(self):
        return {(child.name, child.calls): child.shape() for child in self.children}


def tree(work, *arguments):
    lines = work.fprof("tree", *arguments).stdout.splitlines()
    start = lines[1].index("name")
    stack = [Branch("")]
    for line in lines[2:]:
        if line.startswith("Note: "):
            break
        total, percent, self, calls = line[:start].split()
        name = line[start:].lstrip()
        del stack[(len(line) - start - len(name)) // 2 + 1:]
        stack.append(Branch(name, nanoseconds(total), nanoseconds(self), int(calls), percent))
        stack[-2].children.append(stack[-1])
    return stack[0]


def replay(work, *arguments):
    """The last column of `replay`, with its indentation, but for the runtime's own pauses."""
    lines = work.fprof("replay", *arguments).stdout.splitlines()
    return [line[30:] for line in lines if re.match(r"\d+\.\d{9}s ", line) and STALL not in line]


@dataclass
class Slice:
    name: str
    track: tuple
    start_ns: int
    depth: int
    end_ns: int = None
    args: dict = field(default_factory=dict)
    children: list = field(default_factory=list)

    @property
    def duration_ns(self):
        return self.end_ns - self.start_ns


def slices_of(events):
    """Pairs B and E events, which must nest and keep time order. Leaves out pauses."""
    slices, stacks, last_ns = [], {}, {}
    for event in events:
        if event["ph"] not in ("B", "E") or event["name"] == STALL:
            continue
        track, ns = (event["pid"], event["tid"]), round(event["ts"] * 1000)
        assert ns >= last_ns.get(track, 0)
        last_ns[track] = ns
        stack = stacks.setdefault(track, [])
        if event["ph"] == "B":
            slices.append(Slice(event["name"], track, ns, len(stack), args=event.get("args", {})))
            if stack:
                stack[-1].children.append(slices[-1])
            stack.append(slices[-1])
        else:
            assert stack[-1].name == event["name"]
            stack.pop().end_ns = ns
    assert not any(stacks.values())
    return slices


def chrome(work, *arguments):
    return json.loads(work.fprof("convert", "--to", "chrome", *arguments).stdout)


def slices(work, *arguments):
    return slices_of(chrome(work, *arguments)["traceEvents"])
