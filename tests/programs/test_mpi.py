"""Jobs of MPICH on this machine."""
import pytest

from support.errand import SOURCES, files_in
from support.workspace import LINKED

pytestmark = pytest.mark.large


def build(work, *flags):
    work.compile(SOURCES / "ranks.c", *flags, compiler="mpicc.mpich")


def mpirun(size):
    return ["mpirun.mpich", "-launcher", "fork", "-hosts", "localhost", "-n", size]


def calls_of_job(size):
    return {"main": size, "main;leaf": size * (size + 1) // 2}


@pytest.mark.parametrize("flags, wrapper", [([], ["fprof", "record"]), (LINKED, [])])
def test_each_rank_writes_its_own_dump(work, flags, wrapper):
    build(work, *flags)
    assert work.run(*mpirun(4), *wrapper, "./program").stderr == ""
    assert files_in(work) == [*(f"fprof.out.rank{rank}" for rank in range(4)), "program"]
    assert work.profile("fprof.out.rank2").paths() == {"main": 1, "main;leaf": 3}
    assert work.profile().paths() == calls_of_job(4)

    work.run(*mpirun(2), *wrapper, "./program")
    assert work.profile().paths() == calls_of_job(2)
    assert work.profile("fprof.out.old").paths() == calls_of_job(4)


@pytest.mark.parametrize("flags", [[], LINKED])
def test_record_around_mpirun_gathers_the_ranks(work, flags):
    build(work, *flags)
    assert work.fprof("record", "--", *mpirun(3), "./program").stderr == ""
    assert files_in(work) == ["fprof.out", "program"]
    assert work.profile().paths() == calls_of_job(3)
