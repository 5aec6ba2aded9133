"""Builds the workloads, and times commands."""
import hashlib
import json
import math
import os
import statistics
import subprocess
import time
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from figures import Times
from workloads import RECIPES


class Lab:
    """Works in BUILD/bench, where programs are kept from one run to the next."""

    def __init__(self, build: Path, rounds: int) -> None:
        self.build = build
        self.libdir = next(build.glob("lib*/**/libfprof.a")).parent
        self.rounds = rounds
        (build / "bench").mkdir(exist_ok=True)
        os.chdir(build / "bench")
        os.environ["PATH"] = f"{build}/bin:{os.environ['PATH']}"

    def program(self, name: str, *recipe: str) -> str:
        """A recipe is a compiler and its arguments, for the shell. By default it is in RECIPES."""
        words = self.output(f"printf '%s\\n' {' '.join(recipe or RECIPES[name])}").splitlines()
        # What goes into the program includes fprof's object for gcc's hooks.
        inputs = [Path(word.removeprefix("-Wl,")) for word in words]
        digest = hashlib.sha256(repr(words).encode() + b"".join(
            path.read_bytes() for path in inputs if path.is_file())).hexdigest()
        stamp = Path(f"{name}.recipe")
        if not (Path(name).exists() and stamp.exists() and stamp.read_text() == digest):
            subprocess.run([words[0], "-O2", "-g", *words[1:], "-o", name], check=True)
            stamp.write_text(digest)
        return f"./{name}"

    def prepare(self, *names: str) -> list[str]:
        """Builds several of RECIPES at once."""
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            return list(pool.map(self.program, names))

    def size_for_a_second(self, command: str) -> int:
        """The number of rounds, as its last argument, with which the command takes that long."""
        size = 2
        while (seconds := self.race(f"{command} {size}", rounds=2)[0].best) < 0.1:
            size *= 4
        return math.ceil(size * 1.15 / seconds)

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

    def race(self, *commands: str, rounds: int = 0, slow: Collection[str] = ()) -> list[Times]:
        """The commands take turns, so that a slow spell of the machine hits them all.

        Those in `slow` take only every third turn.
        """
        runs: list[list[float]] = [[] for _ in commands]
        for turn in range(rounds or self.rounds):
            for times, command in zip(runs, commands):
                if turn % 3 == 0 or command not in slow:
                    times.append(self.seconds(command))
        return [Times(min(times), statistics.median(times)) for times in runs]

    def megabytes(self, command: str) -> float:
        self.output(f"/usr/bin/time -f %M -o memory {command} >/dev/null")
        return int(Path("memory").read_text()) * 1024 / 1e6

    def functions(self, dump: str, options: str = "") -> list[dict[str, Any]]:
        profile = json.loads(self.output(f"fprof convert --to json {options} {dump}"))
        return list(profile["functions"])

    def calls(self, dump: str) -> int:
        return sum(function["calls"] for function in self.functions(dump))
