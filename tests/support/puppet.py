"""Records any sequence of calls, with the program in programs/puppet.

A script is a list of words, or one string of them. All of it runs beneath main.

    NAME{ ... }        calls one of FUNCTIONS
    thread:NAME ... }  runs this in a new thread, and waits for it
    spin:N  sleep:N    takes N microseconds
    begin:NAME  end  instant:NAME  flow_end:NAME  abort
"""
import os
import signal

from support.workspace import LINKED, ROOT

SOURCES = ROOT / "tests/programs/puppet"

# extra is in a file of its own, and plugin in a library.
FUNCTIONS = ["alpha", "beta", "delta", "get_one", "get_two", "extra", "plugin"]

_programs = {}


def _program(work, flags):
    if flags not in _programs:
        library = work.compile(SOURCES / "plugin.c", "-shared", "-fPIC", output="libplugin.so")
        _programs[flags] = work.compile(
            SOURCES / "puppet.c", SOURCES / "extra.c", library, "-rdynamic", *LINKED, *flags,
            output=f"puppet{len(_programs) or ''}")
    return _programs[flags]


def play(work, script, *options, flags=()):
    """Returns the workspace, which now has the dump."""
    words = script.split() if isinstance(script, str) else script
    status = 128 + signal.SIGABRT if "abort" in words else 0
    work.fprof("record", *options, "--", _program(work, flags), status=status, text=False,
               input=b"".join(os.fsencode(word) + b"\0" for word in words))
    return work
