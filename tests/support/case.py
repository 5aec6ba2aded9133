"""A small program whose comments state what its profile must be.

    // flags: FLAGS            more compiler flags
    // library: NAME FLAGS     also build this source as the shared library NAME
    // only: WORDS             the builds that it is about, such as "clang++ -O2"
    // native: REASON          it cannot run under an emulator
    // signal: NAME            it dies of this signal
    // status: N               or exits with this status; 0 by default
    // path: a;b;c N           a node of the call tree and its calls; if any is given, all are
    // calls: FUNCTION N       the calls of a function, wherever it is in the tree
    // under: PARENTS CHILD    the callers that CHILD may have, with commas between them
    // repaired: REASON        reports must warn of a repair; without this, of nothing
    // may warn: WORDS         a warning that depends on the machine's speed

AFTER_INLINING is defined in the builds with the flags of `fprof flags gcc`.
What only the run can tell, it prints: `calls|self_ns|total_ns FUNCTION LEAST [MOST]`.
"""
import platform
import re
import resource
import signal
from pathlib import Path

from support.profile import without_parameters
from support.workspace import ROOT

FOLDER = ROOT / "tests/programs/cases"
COMPILERS = {".c": ["gcc", "clang"], ".cpp": ["g++", "clang++"], ".f90": ["gfortran"]}
LEVELS = ["-O0", "-O2"]
# Builds with gcc's hooks after inlining. They must keep every call, for the stated trees to hold.
AFTER_INLINING = {
    "-O0+after": ["-O0"],
    "-O2+after": ["-O2", "-fno-inline", "-fno-ipa-pure-const", "-fno-ipa-modref", "-fno-ipa-cp"],
}
FIGURE = re.compile(r"^(calls|self_ns|total_ns) (\S+) (\d+)(?: (\d+))?\n", re.M)


def forbid_core_files():
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))


def without_figures(printed):
    return FIGURE.sub("", printed)


class Case:
    def __init__(self, name):
        self.source = FOLDER / name
        self.name = Path(name).stem
        self.text = self.source.read_text()
        self.signal = next((signal.Signals[name] for name in self.stated("signal")), 0)
        exit_status = next(map(int, self.stated("status")), 0)
        self.status = -self.signal or exit_status
        self.record_status = 128 + self.signal if self.signal else exit_status

    def stated(self, key):
        return re.findall(rf"^(?://|!) {key}: (.*)$", self.text, re.M)

    def words(self, key):
        return " ".join(self.stated(key)).split()

    def counts(self, key):
        return {name: int(n) for name, n in (line.rsplit(" ", 1) for line in self.stated(key))}

    def builds(self):
        """[(compiler, level)]"""
        every = [(name, level) for name in COMPILERS[self.source.suffix] for level in LEVELS]
        if platform.machine() == "x86_64":
            every = [(COMPILERS[self.source.suffix][0], level) for level in AFTER_INLINING] + every
        return [build for build in every if set(self.words("only")) <= set(build)]

    def build(self, work, compiler, level, *link_flags):
        common = [*AFTER_INLINING.get(level, [level]), "-D_GNU_SOURCE", "-Wall", "-Werror"]
        options = {"compiler": compiler, "instrument": level not in AFTER_INLINING}
        if level in AFTER_INLINING:
            common += ["-DAFTER_INLINING", *work.fprof("flags", compiler).stdout.split()]
        for name, *flags in map(str.split, self.stated("library")):
            (work / name).parent.mkdir(exist_ok=True)
            work.compile(self.source, *common, "-shared", "-fPIC", *flags, *link_flags,
                         output=name, **options)
        work.compile(self.source, *common, *self.words("flags"), *link_flags, **options)

    def check(self, profile, printed, tolerance=0.01):
        """`tolerance` is the share by which a time may miss what the program measured, or
        None to check no times."""
        paths, calls, figures = self.counts("path"), self.counts("calls"), FIGURE.findall(printed)
        assert paths or calls or figures, "the program printed none of its figures"
        if paths:
            assert profile.paths() == paths
        if calls:
            assert {name: profile.calls().get(name, 0) for name in calls} == calls
        for parents, child in map(str.split, self.stated("under")):
            callers = {without_parameters(caller) for caller, callee in profile.edges()
                       if without_parameters(callee) == child}
            assert callers and callers <= set(parents.split(",")), child
        for field, name, least, most in figures:
            if field != "calls" and tolerance is None:
                continue
            slack = 0 if field == "calls" else tolerance
            found = sum(function[field] for function in profile.named(name))
            assert int(least) * (1 - slack) <= found <= int(most or least) * (1 + slack), name
        warnings = profile.warnings.splitlines()
        repairs = [line for line in warnings if "repaired" in line]
        assert len(repairs) == len(self.stated("repaired")), profile.warnings
        # Whether the sampled clock gets a core is up to the machine.
        allowed = ["sampled clock", *self.stated("may warn")]
        assert [line for line in warnings if not any(words in line for words in allowed)] == repairs


CASES = [Case(path.name) for path in sorted(FOLDER.iterdir()) if path.suffix in COMPILERS]
