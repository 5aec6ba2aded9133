"""Fixtures and helpers around lodger.c, the program that tests of a dump's side files steer."""
import os
from contextlib import suppress
from pathlib import Path

import pytest

from support.errand import SOURCES
from support.workspace import FPROF, LINKED


@pytest.fixture(scope="module", name="lodger")
def build_lodger(module_work):
    return module_work.compile(SOURCES / "lodger.c", "-O1", "-pthread", *LINKED, output="lodger")


@pytest.fixture(params=["record", "linked"], name="lodging")
def choose_way(request, lodger):
    """The start of a command that records the lodger, in each of the two ways."""
    return [FPROF, "record", lodger] if request.param == "record" else [lodger]


def assert_whole(work, leaves, dump="fprof.out"):
    """The dump stands alone, and has every call."""
    assert not (work / f"{dump}.live").exists()
    profile = work.profile(dump)
    assert (profile.calls()["leaf"], profile.warnings) == (leaves, "")
    work.run("zstd", "-tq", dump)


def bytes_on_disk(work):
    """Of the dump and its folder, without the spools. The dump is measured first, so that
    a segment which moves there meanwhile does not count twice."""
    size = 0
    segments = [Path(folder, name) for folder, _, names in os.walk(work / "fprof.out.live")
                for name in names if name.startswith("segment-")]
    for path in [work / "fprof.out", *segments]:
        with suppress(FileNotFoundError):
            size += path.stat().st_size
    return size
