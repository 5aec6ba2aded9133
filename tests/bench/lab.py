"""Builds the workloads, and times commands."""
import json
import os
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SOURCES = Path(__file__).resolve().parent
JS = f"{SOURCES}/js.c", "/usr/share/duktape/duktape.c", "-I/usr/share/duktape", "-lm"
JSON = f"{SOURCES}/json.cpp", "-pthread"
INSTRUMENT = "-finstrument-functions"
LIBRARY_HEADERS = "/include/c++/", "-gnu/c++/", "/lib/gcc/"
# With these, the plain and the instrumented program have the same functions.
CLANG = "clang", "-gdwarf-4", "-fno-optimize-sibling-calls"

RECIPES = {
    "floor.so": ("gcc", "-shared", "-fPIC", f"{SOURCES}/floor.c"),
    "fib": ("gcc", INSTRUMENT, f"{SOURCES}/fib.c"),
    "threads": ("gcc", INSTRUMENT, f"{SOURCES}/threads.c"),
    "js": ("gcc", INSTRUMENT, *JS),
    "json": ("g++", INSTRUMENT, *JSON),
    "js-plain": (*CLANG, *JS),
    "js-after-inlining": (*CLANG, f"{INSTRUMENT}-after-inlining", *JS),
    "json-plain": ("g++", "-gdwarf-4", "-fno-ipa-icf", *JSON),
    "json-recommended": (
        "g++", INSTRUMENT, f"{INSTRUMENT}-exclude-file-list={','.join(LIBRARY_HEADERS)}", *JSON),
}


@dataclass
class Times:
    """Noise only adds, so the best time is the figure; the median shows how much there was."""
    best: float
    median: float

    def __truediv__(self, other: "Times") -> "Times":
        return Times(self.best / other.best, self.median / other.median)

    def __sub__(self, other: "Times") -> "Times":
        return Times(self.best - other.best, self.median - other.median)

    def __mul__(self, factor: float) -> "Times":
        return Times(self.best * factor, self.median * factor)


class Lab:
    """Works in BUILD/bench, where programs are kept from one run to the next."""

    def __init__(self, build: Path, rounds: int) -> None:
        self.build = build
        self.rounds = rounds
        (build / "bench").mkdir(exist_ok=True)
        os.chdir(build / "bench")
        os.environ["PATH"] = f"{build}/bin:{os.environ['PATH']}"

    def program(self, name: str, *recipe: str) -> str:
        recipe = recipe or RECIPES[name]
        newest = max(Path(word).stat().st_mtime for word in recipe if Path(word).is_file())
        if not Path(name).exists() or Path(name).stat().st_mtime < newest:
            subprocess.run([*recipe, "-O2", "-g", "-o", name], check=True)
        return f"./{name}"

    def floor(self, command: str) -> str:
        return f"LD_PRELOAD={self.program('floor.so')} {command}"

    @staticmethod
    def output(command: str) -> str:
        done = subprocess.run(command, shell=True, capture_output=True, text=True)
        if done.returncode:
            raise SystemExit(f"{command} failed: {done.stderr}")
        return done.stdout

    def seconds(self, command: str) -> float:
        # The last run's files must not be written back, or freed, during this one.
        self.output("rm -rf ./*.old; sync")
        start = time.perf_counter()
        self.output(f"{command} >/dev/null")
        return time.perf_counter() - start

    def race(self, *commands: str, rounds: int = 0) -> list[Times]:
        """The commands take turns, so that a slow spell of the machine hits them all."""
        runs = [[self.seconds(each) for each in commands] for _ in range(rounds or self.rounds)]
        return [Times(min(column), statistics.median(column)) for column in zip(*runs)]

    def megabytes(self, command: str) -> float:
        self.output(f"/usr/bin/time -f %M -o memory {command} >/dev/null")
        return int(Path("memory").read_text()) * 1024 / 1e6

    def functions(self, dump: str, options: str = "") -> list[dict[str, Any]]:
        profile = json.loads(self.output(f"fprof convert --to json {options} {dump}"))
        return list(profile["functions"])

    def calls(self, dump: str) -> int:
        return sum(function["calls"] for function in self.functions(dump))
