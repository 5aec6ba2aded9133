"""A write may fail in any thread, at any depth of the runtime, and the program goes on."""
import pytest

from support.errand import SOURCES
from support.workspace import LINKED


@pytest.fixture(scope="module")
def flush_storm(module_work):
    return module_work.compile(SOURCES / "flush_storm.c", "-O2", "-pthread", *LINKED)


@pytest.mark.parametrize("size", ["3M", "4M", "5M", "6M"])
def test_a_full_dump_while_every_encoder_is_taken(work, flush_storm, size):
    done = work.run(flush_storm, env={"FPROF_MAX_SIZE": size}, timeout=100)
    assert done.stderr.count("maximum size") == 1
    assert work.profile().calls()["step"] > 0
