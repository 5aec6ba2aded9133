"""Records sequences of hooks with programs/reports/hooked.c, whose head explains the scripts."""
from support.workspace import LINKED, ROOT

SOURCE = ROOT / "tests/programs/reports/hooked.c"

_programs = []


def record(work, *steps, options=()):
    """A step is a script, or how often and a script. Returns the workspace."""
    if not _programs:
        _programs.append(work.compile(SOURCE, "-g0", "-pthread", *LINKED, output="hooked",
                                      instrument=False))
    words = [word for step in steps for word in ((1, step) if isinstance(step, str) else step)]
    work.fprof("record", *options, "--", _programs[0], *words)
    return work
