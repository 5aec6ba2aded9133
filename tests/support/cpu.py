"""What the tests of `record --cpu` share."""
import contextlib
import os
import shutil
import tempfile
from collections import Counter, namedtuple
from pathlib import Path

from support.workspace import BUILD, FPROF, LIBDIR, ROOT, Workspace

PROGRAMS = ROOT / "tests/programs/cpu"
BLOCKED, RUNNABLE, KERNEL = "[blocked]", "[runnable]", "[kernel]"
NOBODY = 65534

Clocks = namedtuple("Clocks", "cpu_ns wall_ns")


def build_known(work, *flags, **options):
    return work.compile(PROGRAMS / "known.c", "-O1", "-pthread", "-lm", *flags, **options)


def clocks(output):
    """What known.c measured, by name."""
    lines = (line.split() for line in output.splitlines() if line != "waiting")
    return {name: Clocks(int(cpu), int(wall)) for name, cpu, wall in lines}


def parts(profile, caller):
    """The caller's time, by its children's names and modules. Its own is under "self"."""
    found = Counter()
    for node in profile.tree:
        if node["name"] == caller:
            found["self"] += node["self_ns"]
            for child in (profile.tree[index] for index in node["children"]):
                found[child["name"]] += child["total_ns"]
                if module := profile.functions[child["function"]]["module"]:
                    found[Path(module).name.split(".")[0].split("-")[0]] += child["total_ns"]
    return found


def check_sums(profile):
    for node in profile.tree:
        children_ns = sum(profile.tree[child]["total_ns"] for child in node["children"])
        assert node["total_ns"] == node["self_ns"] + children_ns
        assert 0 <= node["self_ns"] <= profile.total_ns < 2**62


class UsersWorkspace(Workspace):
    """Runs a copy of fprof as a user with no privileges, who may not be able to read the build."""

    def __init__(self, path):
        super().__init__(path)
        for file in FPROF, *LIBDIR.glob("libfprof.so.*"):
            copy = path / file.relative_to(BUILD)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, copy)
        self.run("chmod", "-R", "a+rwX", path)

    def fprof(self, *arguments, **options):
        return self.run(self / "bin/fprof", *arguments, user=NOBODY, group=NOBODY,
                        extra_groups=[], **options)


@contextlib.contextmanager
def workspace_of(user):
    """For "caller" or "ordinary", which are the same unless root runs the tests."""
    with tempfile.TemporaryDirectory() as folder:
        drops_root = user == "ordinary" and os.geteuid() == 0
        yield (UsersWorkspace if drops_root else Workspace)(Path(folder))
