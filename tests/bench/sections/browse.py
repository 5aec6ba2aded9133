"""How soon the browser answers a key, in a tree of a million nodes."""
import fcntl
import os
import pty
import re
import select
import statistics
import struct
import subprocess
import termios
import time
from pathlib import Path

from figures import Times, show
from lab import Lab
from workloads import INSTRUMENT

LEVELS, FAN_OUT, FUNCTIONS_IN_LEVEL = 6, 10, 2000
TARGET_MS = 100
# Its answer ends the wait for the keys before it, so every figure includes one more screen.
PROBE, ANSWER = "w", b"use record --cpu"

# What is measured, the keys that lead there from the top of the tree, and the keys that are timed.
STEPS = [
    ("moving a line", "+", "j"),
    ("moving a page", "+", "\x06"),
    ("moving to the end, all unfolded", "+", "G"),
    ("unfolding all", "-", "+"),
    ("folding all", "+", "-"),
    ("searching for the one match", "-", "/needle\r"),
    ("searching in vain", "+", "/absent\r"),
    ("focusing on all but the root", "/trunk\r", "f"),
    ("focusing on a leaf with 100,000 paths", "/common\r", "f"),
    ("its callers and callees", "/common\r", "c"),
    ("focusing in the list of 7,000 functions", "/trunk\r\t", "f"),
    ("sorting that list", "\t", ">"),
]


def source() -> str:
    """Each function calls ten of the next level, so the paths multiply while the code is small."""
    def callees(level: int, index: int) -> str:
        names = [f"f{level}_{(index * FAN_OUT + i) % FUNCTIONS_IN_LEVEL}" for i in range(FAN_OUT)]
        return "".join(f"{name}();" for name in names) + ("common();" * (level == LEVELS))

    parts = ["void common(void) {} void needle(void) {}"]
    for level in range(LEVELS, 0, -1):
        parts += [f"void f{level}_{i}(void) {{{callees(level + 1, i) * (level < LEVELS)}}}"
                  for i in range(FUNCTIONS_IN_LEVEL)]
    parts.append(f"void trunk(void) {{{callees(1, 0)} needle();}} int main(void) {{ trunk(); }}")
    return "\n".join(parts) + "\n"


class Browser:
    def __init__(self) -> None:
        self.terminal, side = pty.openpty()
        fcntl.ioctl(side, termios.TIOCSWINSZ, struct.pack("4H", 50, 160, 0, 0))
        self.process = subprocess.Popen(["fprof", "browse"], stdin=side, stdout=side, stderr=side,
                                        env={**os.environ, "TERM": "vt100"})
        os.close(side)
        self.read_until(b"? keys")

    def read_until(self, text: bytes) -> None:
        seen = b""
        while text not in seen:
            if not select.select([self.terminal], [], [], 60)[0]:
                raise SystemExit(f"fprof browse did not show {text!r}")
            seen += os.read(self.terminal, 1 << 16)

    def milliseconds(self, keys: str) -> float:
        """From the keys until their last screen has arrived."""
        start = time.perf_counter()
        os.write(self.terminal, f"{keys}{PROBE}".encode())
        self.read_until(ANSWER)
        return (time.perf_counter() - start) * 1000

    def close(self) -> None:
        self.process.terminate()
        self.process.wait()
        os.close(self.terminal)


def measure(lab: Lab) -> None:
    Path("bush.c").write_text(source())
    lab.output(f"fprof record {lab.program('bush', 'gcc', '-O0', INSTRUMENT, 'bush.c')}")
    # No path is taken twice, so each call is a node.
    calls = re.findall(r"(\d+) calls", lab.output("fprof top"))[0]
    show("nodes in the tree", int(calls) / 1e6, "million", least=1)
    openings: list[float] = []
    runs: dict[str, list[float]] = {name: [] for name, *_ in STEPS}
    for _ in range(lab.rounds):
        for name, before, key in STEPS:
            # A browser of its own, or one step would profit from what another has worked out.
            start = time.perf_counter()
            browser = Browser()
            openings.append(time.perf_counter() - start)
            browser.milliseconds(f"\tg{before}")
            runs[name].append(browser.milliseconds(key))
            browser.close()
    show("opening", Times(min(openings), statistics.median(openings)), "s")
    for name, times in runs.items():
        show(name, Times(min(times), statistics.median(times)), "ms", most=TARGET_MS)
