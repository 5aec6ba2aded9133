"""When the dump cannot be written: one warning, the program runs on, and reports say so."""
import os
import resource
import shutil

import pytest

from support.errand import ERRAND, calls_of_work, files_in, running
from support.workspace import FPROF, LINKED

CALLS = 12_000_000  # at a bit each, 1.5 MB
FRAME_BYTES = 128 * 1024  # 64 K events, at two bytes each before compression
AT_SECURE = 23


def assert_cut(work, done, cause, dump="fprof.out"):
    (line,) = done.stderr.splitlines()
    assert "fprof.out" in line and cause in line
    profile = work.profile(dump)
    assert "incomplete" in profile.warnings and "damaged" not in profile.warnings
    assert set(profile.paths()) == {"main", "main;churn", "main;churn;leaf", "main;churn;other"}
    assert 10000 < profile.calls()["leaf"] + profile.calls()["other"] < CALLS
    work.run("zstd", "-tq", dump)


def limit_files(size):
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize("size", [200_000, 1_000_000])
def test_file_size_limit(work, recorder, size):
    done = work.run(*recorder, f"churn={CALLS}", "exit=3", status=3, preexec_fn=limit_files(size))
    assert_cut(work, done, "File too large")
    assert files_in(work) == ["fprof.out"]


def test_file_size_limit_too_small_for_a_spool_still_records(work, recorder):
    assert work.run(*recorder, "work=5", preexec_fn=limit_files(50_000)).stderr == ""
    profile = work.profile()
    assert (profile.paths(), profile.warnings) == (calls_of_work(5), "")


@pytest.mark.parametrize("size", [4000, 50_000])
def test_death_without_a_spool_is_reported(work, recorder, size):
    work.run(*recorder, "work=5", "raise=9", status=None, preexec_fn=limit_files(size))
    assert "incomplete" in work.fprof("top", status=None).stderr


def test_file_size_limit_of_zero(work, linked):
    done = work.run(linked, "work=5", "exit=3", status=3, preexec_fn=limit_files(0))
    assert len(done.stderr.splitlines()) == 1


def test_process_that_can_write_nothing_still_makes_the_dump_incomplete(work, errand):
    script = f"{errand} churn=100000; ulimit -f 0; {errand} work=1; {errand} work=1"
    assert_cut(work, work.fprof("record", "sh", "-c", script), "File too large")
    assert "File too large" in work.profile().warnings
    assert files_in(work) == ["fprof.out"]


def test_max_size(work, recorder):
    done = work.run(*recorder, f"churn={CALLS}", "exit=3", status=3, env={"FPROF_MAX_SIZE": "300K"})
    assert_cut(work, done, "maximum size")
    assert 200 * 1024 < (work / "fprof.out").stat().st_size <= 300 * 1024
    assert files_in(work) == ["fprof.out"]


def test_max_size_is_for_all_processes_together(work, errand):
    script = f"for i in 1 2 3; do {errand} churn=2000000 & done; wait; {errand} churn=100000"
    done = work.fprof("record", "--max-size", "300K", "sh", "-c", script)
    assert_cut(work, done, "maximum size")
    # Processes that write at the same moment may each add a frame.
    assert (work / "fprof.out").stat().st_size <= 300 * 1024 + 2 * FRAME_BYTES
    assert files_in(work) == ["fprof.out"]


def on_small_disk(work, size, script, *arguments, **options):
    """Runs a script in a tmpfs that only it can see, and copies what it leaves to disk/."""
    (work / "mount").mkdir()
    whole = f"""mount -t tmpfs -o size={size} none mount && cd mount || exit 99
        {script}; status=$?; cp -r . ../disk; exit $status"""
    return work.run("unshare", "-Urm", "sh", "-c", whole, "sh", *arguments, **options)


@pytest.mark.parametrize("size", ["200k", "1200k"])
def test_full_disk(work, recorder, size):
    done = on_small_disk(work, size, '"$@"', *recorder, f"churn={CALLS}", "exit=3", status=3)
    assert_cut(work, done, "No space left", "disk/fprof.out")


def test_disk_that_is_full_from_the_start(work, errand, linked):
    script = f"""cat /dev/zero >filler 2>/dev/null
        fprof record {errand} ready; [ $? = 1 ] && {linked} churn=100000 exit=3"""
    done = on_small_disk(work, "64k", script, status=3)
    assert done.stdout == ""
    assert ["No space left" in line for line in done.stderr.splitlines()] == [True, True]


@pytest.mark.parametrize("clock", ["precise", "sampled"])
def test_disk_that_fills_between_two_programs(work, errand, clock):
    script = f"""{errand} churn=100000; cat /dev/zero >filler 2>/dev/null
        for i in 1 2 3; do {errand} churn=300000 || exit; done"""
    done = on_small_disk(work, "2m", '"$@"', FPROF, "record", "--clock", clock, "sh", "-c", script)
    assert_cut(work, done, "No space left", "disk/fprof.out")


@pytest.fixture(params=["missing/dump", "file/dump", "folder", "pipe", "/proc/dump"])
def unwritable(request, work):
    work.write("file", "")
    (work / "folder").mkdir()
    os.mkfifo(work / "pipe")
    return request.param


def test_record_refuses_an_unwritable_path_before_it_starts(work, errand, unwritable):
    done = work.fprof("record", "-o", unwritable, errand, "ready", status=1)
    (line,) = done.stderr.splitlines()
    assert done.stdout == "" and "cannot write" in line and unwritable in line


def test_linked_program_runs_on_with_an_unwritable_path(work, linked, unwritable):
    done = work.run(linked, "churn=200000", "detach", "work=1", env={"FPROF_OUT": unwritable})
    (line,) = done.stderr.splitlines()
    assert "cannot write" in line and unwritable in line


def test_folder_removed_under_the_program(work, recorder):
    (work / "sub").mkdir()
    with running(work, *recorder, "ready", "wait", "churn=200000", "exit=3",
                 env={"FPROF_OUT": "sub/dump"}) as job:
        shutil.rmtree(work / "sub")
        errors = job.communicate("\n")[1]
        assert job.returncode == 3 and len(errors.splitlines()) <= 1


def test_warning_to_a_closed_pipe_raises_no_signal(work, linked):
    reader, writer = os.pipe()
    os.close(reader)
    work.run(linked, "work=1", env={"FPROF_OUT": "missing/dump"}, stderr=writer)
    os.close(writer)


def test_daemon_that_locks_itself_out_keeps_its_first_calls(work):
    """Root does it by changing user, and others by taking their own rights away."""
    (work / "run").mkdir()
    work.compile(work.write("daemon.c", """
        #define _GNU_SOURCE
        #include <sys/stat.h>
        #include <unistd.h>
        static void early(void) {}
        static void late(void) {}
        int main(void) {
            for (int i = 0; i < 1000; i++) early();
            int failed = geteuid() ? chmod("run", 0) : setuid(65534);
            closefrom(3);
            for (int i = 0; i < 100000; i++) late();
            return failed;
        }"""))
    done = work.fprof("record", "-o", "run/dump", "sh", "-c", "./program && chmod 700 run")
    assert "Permission denied" in done.stderr
    profile = work.profile("run/dump")
    assert profile.calls()["early"] == 1000 and "incomplete" in profile.warnings


def test_privileged_program_records_nothing(work, linked):
    """The kernel flags an exec with differing real and effective ids, which is what setuid gives.
    Only root can arrange that; for others, the program answers in the kernel's place."""
    options = {"env": {"FPROF_OUT": "dump", "FPROF_TOGGLE_SIGNAL": "USR2"}}
    if os.geteuid() == 0:
        options["preexec_fn"] = lambda: os.setegid(65534)
    else:
        mock = f"long getauxval(long type) {{ return type == {AT_SECURE}; }}"
        linked = work.compile(ERRAND, work.write("mock.c", mock), *LINKED)
    before = files_in(work)
    done = work.run(linked, "churn=200000", "status", **options)
    assert files_in(work) == before and done.stderr == ""
    assert "SigCgt:\t0000000000000000" in done.stdout
