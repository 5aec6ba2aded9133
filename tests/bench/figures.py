"""Measured figures, and how they are printed."""
from dataclasses import dataclass
from pathlib import Path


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


def show(what: str, value: float | Times, unit: str, most: float = 0, least: float = 0) -> None:
    figure = value.best if isinstance(value, Times) else value
    median = f"(median {value.median:.2f})" if isinstance(value, Times) else ""
    target = f"at most {most:g}" if most else f"at least {least:g}" if least else ""
    verdict = "MISSED" if (most and figure > most) or (least and figure < least) else ""
    print(f"{what:52}{figure:8.2f} {unit:13}{median:16}{target:14}{verdict}".rstrip(), flush=True)


def size(path: str) -> int:
    files = Path(path).iterdir() if Path(path).is_dir() else [Path(path)]
    return sum(file.stat().st_size for file in files if file.is_file())
