"""Runs every command that the README and the walk-through show, in a copy of the project."""
import os
import re
import shutil

import pytest

from support.workspace import ROOT

PROJECT = "CMakeLists.txt cli cmake completions docs libfmt libraw scripts tests".split()

# The real viewer has its own test; here it only has to be given a profile.
STAND_INS = {
    "kcachegrind": 'grep -q "^totals: [1-9]" "$1"',
    "sudo": 'case $1 in ldconfig) ;; *) DESTDIR=$PWD/staged exec "$@" ;; esac',
}


def blocks_of(page):
    """[(script, what it is shown to print)]"""
    steps = []
    for kind, text in re.findall(r"^```(sh|console)\n(.*?)^```", page.read_text(), re.M | re.S):
        steps += re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.M) if kind == "console" else [
            (line, "") for line in text.splitlines()]
    return steps


def calls_by_name(table):
    """The part of a top or tree that is the same in every run."""
    lines = [line.split() for line in table.splitlines()]
    heading = next((words for words in lines if "calls" in words and "self" in words), [])
    rows = [words for words in lines if words and re.fullmatch(r"~?[\d.]+[mun]?s", words[0])]
    return {row[-1]: row[heading.index("calls")] for row in rows}


@pytest.fixture(scope="module")
def checkout(module_work):
    for name in PROJECT:
        copy = shutil.copytree if (ROOT / name).is_dir() else shutil.copy
        copy(ROOT / name, module_work / name)
    for name, script in STAND_INS.items():
        module_work.write(f"stand-ins/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)
    module_work.env["PATH"] = f"{module_work / 'stand-ins'}:{module_work.env['PATH']}"
    return module_work


@pytest.mark.parametrize("page", ["README.md", "docs/walkthrough.md"])
def test_commands_work_as_shown(checkout, page):
    steps = blocks_of(ROOT / page)
    assert len(steps) > 5
    for command, shown in steps:
        # The tests are only listed, or they would run themselves for ever. --all would install
        # the large packages, so it is given only if they were asked for.
        listing = r"\1\2 --show-only" if os.environ.get("FPROF_TEST_ALL") else r"\1 --show-only"
        command = re.sub(r"^(scripts/test)( --all)?", listing, command)
        done = checkout.run("bash", "-o", "pipefail", "-c", command, timeout=900, status=None)
        # Whether a gate on times trips is up to the machine; the benchmark measures that.
        assert done.returncode in ((0, 3) if "'self>" in command else (0,)), (command, done.stderr)
        # Which rows make the top few is up to the machine.
        expected, found = calls_by_name(shown), calls_by_name(done.stdout)
        both = expected.keys() & found.keys()
        assert bool(both) == bool(expected), command
        assert all(found[name] == expected[name] for name in both), command
        assert bool(done.stdout) >= bool(shown), command
