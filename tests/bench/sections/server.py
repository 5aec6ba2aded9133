"""A server left recording under load for ten minutes, or for FPROF_BENCH_SERVER_SECONDS."""
import json
import os
import signal
import socket
import statistics
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from figures import show
from lab import Lab
from workloads import SOURCES

IS_LONG = True

KEPT_MB = 32
RECORD = (f"fprof record -o server.fprof --max-overhead 5% --keep-last 30s,{KEPT_MB}MB "
          "--snapshot-if handle_request>250ms --")
CAUSES = {"cold": "read_from_slow_disk", "unindexed": "rebuild_index",
          "journaled": "wait_for_journal"}


@dataclass
class Server:
    starter: int  # the process that we started; under fprof, `record`
    port: int
    daemon: int


@contextmanager
def serving(command: str) -> Iterator[Server]:
    with subprocess.Popen([*command.split(), "2"], stdout=subprocess.PIPE, text=True) as job:
        assert job.stdout
        server = Server(job.pid, *map(int, job.stdout.readline().split()))
        try:
            yield server
        finally:
            os.kill(server.daemon, signal.SIGTERM)


def family_of(pid: int) -> list[int]:
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return [pid, *(member for child in children for member in family_of(int(child)))]


def memory_mb(pids: list[int]) -> float:
    """Anonymous memory. What is mapped from the spools counts as disk."""
    lines = [line for pid in pids for line in Path(f"/proc/{pid}/status").read_text().splitlines()]
    return sum(int(line.split()[1]) for line in lines if line.startswith("RssAnon:")) * 1024 / 1e6


def disk_mb() -> float:
    total = 0
    for path in [Path("server.fprof"), *Path("server.fprof.live").rglob("*")]:
        with suppress(FileNotFoundError):
            total += path.stat().st_blocks * 512
    return total / 1e6


def plant_stall(server: Server, key: str) -> None:
    with socket.create_connection(("127.0.0.1", server.port)) as connection:
        connection.sendall(f"GET {key}\n".encode())
        connection.recv(100)


def shows_cause(lab: Lab, snapshot: str, cause: str) -> bool:
    """The cause ran once inside a request, for nearly all of a call that is whole."""
    if not Path(snapshot).exists():
        return False
    profile = json.loads(lab.output(f"fprof convert --to json --focus handle_request {snapshot}"))
    found = {function["name"]: function for function in profile["functions"]}
    return cause in found and found[cause]["calls"] == 1 and found[cause]["total_ns"] > 350e6


def measure(lab: Lab) -> None:
    seconds = float(os.environ.get("FPROF_BENCH_SERVER_SECONDS", 600))
    sources = f"-pthread {SOURCES}/server/server.c {SOURCES}/server/requests.c"
    normal = lab.program("server", "gcc", sources)
    hooked = lab.program("server-hooks", "gcc", "$(fprof flags gcc)", sources)
    load = lab.program("load", "gcc", f"-pthread {SOURCES}/server/load.c")

    # The builds take turns, so that a slow spell of the machine hits both.
    turns = max(20, round(seconds / 5))
    turn_seconds = seconds / turns
    stalls = {turns * (i + 1) // 4: key for i, key in enumerate(CAUSES)}
    ratios, recorder_mb, server_mb, disks_mb = [], [], [], []
    with serving(normal) as plain, serving(f"{RECORD} {hooked}") as recorded:
        for turn in range(turns):
            rate = float(lab.output(f"{load} {plain.port} {min(turn_seconds, 1)}"))
            with subprocess.Popen([load, str(recorded.port), str(turn_seconds)],
                                  stdout=subprocess.PIPE) as client:
                if turn in stalls:
                    plant_stall(recorded, stalls[turn])
                most_mb = 0.0
                while client.poll() is None:
                    most_mb = max(most_mb, disk_mb())
                    time.sleep(0.25)
                ratios.append(rate / float(client.communicate()[0]))
            disks_mb.append(most_mb or disk_mb())
            recorder_mb.append(memory_mb([recorded.starter]))
            server_mb.append(memory_mb(family_of(recorded.daemon)))

    show("time for a request, against the normal build", statistics.median(ratios), "×", most=1.15)
    # A short run is still filling what it keeps, so its sizes have no target.
    settled = min(round(60 / turn_seconds), turns // 2)
    for what, sizes in (("memory of record", recorder_mb), ("memory of the server", server_mb),
                        ("disk, with spools", disks_mb)):
        early = max(sizes[:settled])
        show(f"{what}: most in the first {settled * turn_seconds:.0f} s", early, "MB")
        show(f"{what}: most after that", max(sizes[settled:]), "MB",
             most=round(1.1 * early + 2) if seconds >= 120 else 0)
    show("the dump that is left", Path("server.fprof").stat().st_size / 1e6, "MB", most=2 * KEPT_MB)
    snapshots = [f"server.fprof.snapshot-{number + 1}" for number in range(len(CAUSES))]
    show("stalls in a snapshot of their own, with the cause",
         sum(shows_cause(lab, *pair) for pair in zip(snapshots, CAUSES.values())), "of 3", least=3)
    show("snapshots", len(list(Path().glob("server.fprof.snapshot-*"))), "", most=3)
