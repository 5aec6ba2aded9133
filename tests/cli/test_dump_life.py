"""Where a dump goes, who writes to it, and what becomes of an earlier one."""
import os
import shutil
import signal
import socket

import pytest

from support.errand import calls_of_work, files_in, go_on, running, state_of, wait_until
from support.workspace import FPROF


def test_earlier_dump_becomes_old(work, recorder):
    for leaves in 1, 2, 3:
        assert work.run(*recorder, f"work={leaves}").stderr == ""
    assert files_in(work) == ["fprof.out", "fprof.out.old"]
    assert work.profile().paths() == calls_of_work(3)
    assert work.profile("fprof.out.old").paths() == calls_of_work(2)
    work.run("zstd", "-tq", "fprof.out")


@pytest.mark.parametrize("pattern, name", [
    ("run.%p", "run.{pid}"), ("%h-%q{TAG}.%%p", "{host}-50%p.%p"), ("a b'\"$:\n", "a b'\"$:\n"),
    ("é\udcff", "é\udcff"), ("./-x", "-x"), ("%q{HERE}/x", "x"), ("x" * 250, "x" * 250),
], ids=range(7))
def test_names(work, recorder, pattern, name):
    env = {"FPROF_OUT": pattern, "TAG": "50%p", "HERE": str(work.path)}
    pid = int(work.run(*recorder, "work=2", "ready", env=env).stdout)
    name = name.format(pid=pid, host=socket.gethostname())
    assert files_in(work) == [name]
    assert work.profile(f"./{name}").paths() == calls_of_work(2)


def test_option_wins_over_the_variable(work, errand):
    work.fprof("record", "-o", "option", errand, env={"FPROF_OUT": "variable"})
    assert files_in(work) == ["option"]


def test_percent_sign_in_the_working_folder(work, recorder):
    (work / "100%p").mkdir()
    work.run(*recorder, "work=2", cwd=work / "100%p")
    assert work.profile("100%p/fprof.out").paths() == calls_of_work(2)


def test_dev_null(work, recorder):
    assert work.run(*recorder, "churn=200000", env={"FPROF_OUT": "/dev/null"}).stderr == ""
    assert files_in(work) == [] and not os.path.lexists("/dev/null.live")


def test_output_of_the_program_is_never_taken_for_the_dump(work, recorder):
    with open(work.write("log", "earlier\n"), "a") as log:
        done = work.run(*recorder, "work=1", env={"FPROF_OUT": "log"}, stdout=log, status=None)
    (line,) = done.stderr.splitlines()
    assert "cannot write" in line and "output" in line
    assert files_in(work) == ["log"] and (work / "log").read_text() == "earlier\n"


def test_program_is_never_taken_for_the_dump(work, errand):
    shutil.copy(errand, work / "app")
    assert "program itself" in work.fprof("record", "-o", "app", "./app", status=2).stderr
    assert files_in(work) == ["app"]


def test_script_gives_one_dump(work, errand, linked):
    script = f"""mkdir sub; cd sub
        {errand} work=1; {linked} work=10 & {errand} work=100 | {errand} work=1000 raise=9
        wait; exec {errand} work=10000"""
    work.fprof("record", "sh", "-c", script)
    assert files_in(work) == ["fprof.out", "sub"] and not any((work / "sub").iterdir())
    assert work.profile().paths() == calls_of_work(11111, runs=5)


def test_parallel_make_gives_one_dump(work, errand):
    targets = " ".join(f"t{n}" for n in range(40))
    work.write("Makefile", f"check: {targets}\n{targets}:\n\t@{errand} work=40000\n")
    assert work.fprof("record", "--", "make", "-j8", "check", env={"MAKEFLAGS": ""}).stderr == ""
    assert files_in(work) == ["Makefile", "fprof.out"]
    profile = work.profile()
    assert (profile.paths(), profile.warnings) == (calls_of_work(40 * 40000, runs=40), "")


def test_nested_record_has_its_own_dump(work, errand):
    script = f"""set -e; {errand} work=1; fprof record -o inner {errand} work=10
        fprof record {errand} work=100; {errand} work=1000"""
    assert work.fprof("record", "-o", "outer", "sh", "-c", script).stderr == ""
    assert files_in(work) == ["fprof.out", "inner", "outer"]
    assert work.profile("outer").paths() == calls_of_work(1001, runs=2)
    assert work.profile("inner").paths() == calls_of_work(10)
    assert work.profile("fprof.out").paths() == calls_of_work(100)


def test_program_under_record_may_name_its_own_dump(work, errand):
    work.fprof("record", "sh", "-c", f"{errand} work=1; FPROF_OUT=own {errand} work=10")
    assert work.profile().paths() == calls_of_work(1)
    assert work.profile("own").paths() == calls_of_work(10)


def test_child_that_outlives_record(work, errand):
    with running(work, FPROF, "record", errand, "detach", "work=5", "ready", "wait",
                 "work=100000") as job:
        assert job.wait() == 0
        assert files_in(work) == ["fprof.out", "fprof.out.live"]
        assert work.profile().paths() == calls_of_work(5)
        output, errors = job.communicate("\n")
        assert output == "" and all("goes on recording" in line for line in errors.splitlines())
    assert files_in(work) == ["fprof.out"]
    assert work.profile().calls() == {"main": 1, "work": 2, "leaf": 100005}


def test_reports_on_a_running_program(work, recorder):
    with running(work, *recorder, "work=100000", "ready", "wait", "work=1") as job:
        for command in ["top"], ["tree"], ["replay"], ["convert", "--to", "callgrind"]:
            done = work.fprof(*command)
            assert "leaf" in done.stdout and "still running" in done.stderr
        assert work.profile().paths() == calls_of_work(100000)
        go_on(job)
        assert job.wait() == 0
    profile = work.profile()
    assert (profile.calls()["leaf"], profile.warnings) == (100001, "")


def test_reports_on_a_busy_program_only_grow(work, errand):
    with running(work, "nice", FPROF, "record", errand, "work=1", "ready", f"churn={10**12}"):
        counts = []
        for _ in range(5):
            profile = work.profile()
            (warning,) = profile.warnings.splitlines()
            assert "still running" in warning
            assert set(profile.paths()) <= {*calls_of_work(1), "main;churn", "main;churn;leaf",
                                            "main;churn;other"}
            counts.append(profile.calls()["leaf"])
            if counts[-1] > 10**7:
                break
    assert counts == sorted(counts)


def test_live_dump_is_never_replaced(work, recorder, errand, linked):
    with running(work, *recorder, "work=1", "ready", "wait") as job:
        inode = (work / "fprof.out").stat().st_ino
        done = work.fprof("record", errand, "ready", status=1)
        assert done.stdout == "" and "still writing" in done.stderr
        work.run(linked, "work=10")
        go_on(job)
        assert job.wait() == 0
    assert files_in(work) == ["fprof.out"] and (work / "fprof.out").stat().st_ino == inode
    assert work.profile().paths() == calls_of_work(11, runs=2)


def test_linked_programs_that_start_at_once_share_a_dump(work, linked):
    work.run(linked, "work=7")
    jobs = [work.start(linked, "work=1", "ready", "wait", stdin=-1) for _ in range(12)]
    for job in jobs:
        job.stdout.readline()
    assert {job.communicate("\n") for job in jobs} == {("", "")}
    assert work.profile().paths() == calls_of_work(12, runs=12)
    assert work.profile("fprof.out.old").paths() == calls_of_work(7)


def test_killed_linked_program_is_tidied_by_the_next_run(work, linked):
    work.run(linked, "work=5", "raise=9", status=-signal.SIGKILL)
    assert work.profile().paths() == calls_of_work(5)
    work.run(linked, "work=1")
    assert files_in(work) == ["fprof.out", "fprof.out.old"]
    assert work.profile("fprof.out.old").paths() == calls_of_work(5)


def test_events_of_a_removed_dump_stay_out_of_the_next(work, linked):
    with running(work, linked, "work=5", "ready", "wait") as job:
        (work / "fprof.out").unlink()
        work.run(linked, "work=1")
        assert work.profile().paths() == calls_of_work(1)
        job.kill()
        wait_until(lambda: state_of(job.pid) == "Z")
    work.run(linked, "work=2")
    assert work.profile("fprof.out.old").paths() == calls_of_work(1)


@pytest.mark.parametrize("options, is_named", [([], True), (["--no-names"], False)])
def test_names_outlive_the_binary(work, errand, options, is_named):
    shutil.copy(errand, work / "copy")
    work.fprof("record", *options, "./copy", "work=2")
    assert work.profile().paths() == calls_of_work(2)
    (work / "copy").unlink()
    assert ("leaf" in work.profile().calls()) == is_named


@pytest.mark.parametrize("name", ["FPROF_MAX_SIZE", "FPROF_TOGGLE_SIGNAL", "FPROF_CLOCK_SOURCE"])
def test_bad_variable_gets_one_warning(work, recorder, name):
    (line,) = work.run(*recorder, "work=2", env={name: "nonsense"}).stderr.splitlines()
    assert name in line and "nonsense" in line
    assert work.profile().paths() == calls_of_work(2)


def test_bad_variable_gets_one_warning_for_a_whole_script(work, errand):
    done = work.fprof("record", "sh", "-c", f"{errand}; {errand}", env={"FPROF_MAX_SIZE": "big"})
    assert len(done.stderr.splitlines()) == 1


@pytest.mark.parametrize("value, is_paused", [("1", True), ("yes", True), ("0", False),
                                              ("", False), ("Off", False), ("false\r", False)])
def test_paused_variable(work, errand, value, is_paused):
    done = work.fprof("record", errand, env={"FPROF_PAUSED": value})
    assert ("holds no calls" in done.stderr) == is_paused


def run_job(work, recorder, size, leaves, env=None):
    for rank in reversed(range(size)):
        work.run(*recorder, f"work={leaves}",
                 env={"PMI_RANK": str(rank), "PMI_SIZE": str(size), **(env or {})})


@pytest.mark.parametrize("variable", ["OMPI_COMM_WORLD_RANK", "PMIX_RANK", "SLURM_PROCID"])
def test_each_launcher_gives_a_rank(work, recorder, variable):
    for rank in "0", "1":
        work.run(*recorder, "work=1", env={variable: rank})
    assert files_in(work) == ["fprof.out.rank0", "fprof.out.rank1"]
    assert work.profile().paths() == calls_of_work(2, runs=2)


@pytest.mark.parametrize("pattern, names", [
    ("r%q{PMI_RANK}", ["r0", "r1"]), ("job%q{JOB}", ["job1.rank0", "job1.rank1"]),
])
def test_only_a_name_with_the_rank_gets_no_suffix(work, recorder, pattern, names):
    run_job(work, recorder, 2, 1, env={"FPROF_OUT": pattern, "JOB": "1"})
    assert files_in(work) == names


def test_ranks_win_over_an_older_serial_run(work, linked):
    work.run(linked, "work=1")
    os.utime(work / "fprof.out", (0, 0))
    run_job(work, [linked], 2, 5)
    for operands in [], ["fprof.out"]:
        profile = work.profile(*operands)
        assert profile.paths() == calls_of_work(10, runs=2) and "both" in profile.warnings


def test_jobs_of_different_sizes_never_mix(work, linked):
    earlier = None
    for leaves, size in enumerate([4, 4, 2, 2, 4, 1, 3], 1):
        run_job(work, [linked], size, leaves)
        assert work.profile().paths() == calls_of_work(leaves * size, runs=size)
        assert not earlier or work.profile("fprof.out.old").paths() == earlier
        earlier = calls_of_work(leaves * size, runs=size)
