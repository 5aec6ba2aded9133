"""Runs every command that the README and the walk-through show, in a copy of the project."""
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


def counted_rows(table):
    """The calls and name of each row of a top or tree: the part that is the same in every run."""
    heading = next((line.split() for line in table.splitlines() if line.endswith(" name")), [])
    rows = [line.split() for line in table.splitlines() if re.match(r" *~?[\d.]+[mun]?s ", line)]
    return {(row[heading.index("calls")], row[-1]) for row in rows if row[1].endswith("%")}


@pytest.fixture(scope="module")
def checkout(module_work):
    for name in PROJECT:
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, module_work / name)
    for name, script in STAND_INS.items():
        module_work.write(f"stand-ins/{name}", f"#!/bin/sh\n{script}\n").chmod(0o755)
    module_work.env["PATH"] = f"{module_work / 'stand-ins'}:{module_work.env['PATH']}"
    return module_work


@pytest.mark.parametrize("page", ["README.md", "docs/walkthrough.md"])
def test_commands_work_as_shown(checkout, page):
    steps = blocks_of(ROOT / page)
    assert len(steps) > 5
    for command, shown in steps:
        # The tests are only listed, or they would run themselves for ever.
        command = re.sub(r"^(scripts/test( --all)?)", r"\1 --show-only", command)
        done = checkout.run("bash", "-o", "pipefail", "-c", command, timeout=900)
        assert counted_rows(shown) <= counted_rows(done.stdout), command
        assert bool(done.stdout) >= bool(shown), command
