"""A spool is stored data: those of every release open, and unknown ones are kept."""
import lzma
import platform
import signal
import tarfile

import pytest

from support.errand import ERRAND, calls_of_work, files_in, go_on, running
from support.workspace import FPROF, ROOT

FOLDER = ROOT / "tests/cli/compatibility"

# As read from killed.c, of which spool_1.tar.xz has the first release's dump and folder.
FLUSHED = {"main": 1, "main;flushed": 1, "main;flushed;leaf": 3}
PATHS = {**FLUSHED, "main;last": 1, "main;last;leaf": 5, "main;last;dying": 1, "worker": 1,
         "worker;leaf": 1, "worker;idle": 1}

# What the first release's fprof.pc gives for its archive.
WRAPPED = """setjmp _setjmp __sigsetjmp longjmp _longjmp siglongjmp __longjmp_chk vfork swapcontext
    setcontext dlclose _exit _Exit _Unwind_SetIP __pthread_unwind_next""".split()


@pytest.fixture
def spool(work):
    with tarfile.open(FOLDER / "spool_1.tar.xz") as archive:
        archive.extractall(work.path)
    (found,) = (work / "killed.fprof.live").iterdir()
    return found


@pytest.fixture
def second_folder(work):
    """killed.c once more, linked and under FPROF_KEEP_LAST, so its flushed calls are in a segment.

    The names were added to its dump from another run of the same program.
    """
    with tarfile.open(FOLDER / "spool_2.tar.xz") as archive:
        archive.extractall(work.path)
    return work / "killed.fprof.live"


def change(path, offset, data):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(data)


def test_first_releases_folder_opens_whole(work, spool):
    profile = work.profile("killed.fprof")
    assert (profile.paths(), profile.warnings) == (PATHS, "")
    facts = work.fprof("info", "killed.fprof").stdout
    assert "idler" in facts and "release" in facts and "killed" in facts


def test_first_releases_folder_is_swept(work, spool, errand):
    work.fprof("record", "-o", "killed.fprof", errand)
    assert files_in(work) == ["killed.fprof", "killed.fprof.old"]
    assert work.profile("killed.fprof.old").paths() == PATHS


def test_second_releases_folder_opens_whole(work, second_folder):
    profile = work.profile("killed.fprof")
    assert (profile.paths(), profile.warnings) == (PATHS, "")
    facts = work.fprof("info", "killed.fprof").stdout
    assert "idler" in facts and "release" in facts and "killed" in facts
    next(second_folder.glob("spool-*")).unlink()
    assert work.profile("killed.fprof").paths().items() >= FLUSHED.items()
    next(second_folder.rglob("segment-*")).unlink()
    assert "holds no calls" in work.fprof("top", "killed.fprof", status=1).stderr


def test_second_releases_folder_is_swept(work, second_folder, errand):
    work.fprof("record", "-o", "killed.fprof", errand)
    assert files_in(work) == ["killed.fprof", "killed.fprof.old"]
    assert work.profile("killed.fprof.old").paths() == PATHS


def test_spool_of_an_unknown_version_is_reported_and_kept(work, spool, errand):
    change(spool, 0, b"fpspool9")
    before = spool.read_bytes()
    profile = work.profile("killed.fprof")
    assert profile.paths() == FLUSHED
    assert spool.name in profile.warnings and "unknown version" in profile.warnings
    work.fprof("record", "-o", "killed.fprof", errand)
    assert spool.read_bytes() == before


@pytest.mark.parametrize("harm", [
    lambda path: path.write_bytes(path.read_bytes()[:3000]),
    lambda path: path.write_bytes(path.read_bytes()[:500000]),
    lambda path: change(path, 8, b"\xff" * 8),
    lambda path: change(path, 24, b"\xc0" + b"\xff" * 7),
], ids=["header cut", "block cut", "catalog offset", "block offset"])
def test_damaged_spool_is_reported(work, spool, harm):
    harm(spool)
    profile = work.profile("killed.fprof")
    assert profile.paths().items() >= FLUSHED.items()
    assert spool.name in profile.warnings and "damaged" in profile.warnings


@pytest.fixture(scope="module", params=[[], ["-static"]], ids=["dynamic", "static"])
def old_errand(request, module_work):
    """The errand, with the first release's runtime inside."""
    if platform.machine() != "x86_64":
        pytest.skip("the archive is for x86-64")
    archive = module_work / "libfprof.a"
    archive.write_bytes(lzma.decompress((FOLDER / "libfprof_1.a.xz").read_bytes()))
    wrapping = [f"-Wl,--wrap={name}" for name in WRAPPED]
    return module_work.compile(ERRAND, *request.param, "-Wl,--whole-archive", archive,
                               "-Wl,--no-whole-archive", *wrapping,
                               output=f"old{len(request.param)}")


@pytest.mark.parametrize("options", [[], ["--clock", "sampled"], ["--keep-last", "1M"]],
                         ids=" ".join)
@pytest.mark.parametrize("ending, status", [("exit=3", 3), ("raise=9", 128 + signal.SIGKILL)])
def test_first_releases_runtime_records_under_record(work, old_errand, options, ending, status):
    work.fprof("record", *options, old_errand, "work=100000", ending, status=status)
    assert files_in(work) == ["fprof.out"]
    profile = work.profile()
    assert profile.paths() == calls_of_work(100000) and "incomplete" not in profile.warnings


def test_both_runtimes_in_one_run(work, old_errand, errand):
    """Each sweeps the folder while the other's spool is in it."""
    script = f"""{errand} work=1 raise=9; {old_errand} work=10 ready wait raise=9
        {errand} work=100 ready wait raise=9"""
    with running(work, FPROF, "record", "sh", "-c", script) as job:
        assert work.profile().paths() == calls_of_work(11, runs=2)
        go_on(job)
        job.stdout.readline()
        dump = work / "fprof.out"
        work.run(old_errand, "work=1000", env={"FPROF_OUT": str(dump)})
        go_on(job)
        job.wait()
    assert files_in(work) == ["fprof.out"]
    assert work.profile().paths() == calls_of_work(1111, runs=4)
