"""Ranks of different jobs are never merged in silence, whatever the launcher tells."""
import time

import pytest

from support.errand import files_in


def run_job(work, linked, size, leaves, variables):
    """The ranks are all alive at once, as under a launcher."""
    jobs = [work.start(linked, f"work={leaves}", "ready", "wait", stdin=-1, env=variables(rank))
            for rank in range(size)]
    for job in jobs:
        job.stdout.readline()
    time.sleep(0.05)  # a file's time is coarse
    assert {job.communicate("\n") for job in jobs} == {("", "")}


def only_a_rank(rank):
    return {"PMIX_RANK": str(rank)}


def test_batch_script_is_no_rank(work, linked):
    job = {"SLURM_JOB_ID": "7", "SLURM_STEP_ID": "0", "SLURM_STEP_NUM_TASKS": "2"}
    run_job(work, linked, 2, 1, lambda rank: {**job, "SLURM_PROCID": str(rank)})
    work.run(linked, "work=30", env={"SLURM_JOB_ID": "8", "SLURM_PROCID": "0"})
    assert files_in(work) == ["fprof.out", "fprof.out.rank0", "fprof.out.rank1"]
    assert work.profile().calls()["leaf"] == 30


def test_rank_with_no_size_is_not_of_a_job_that_had_one(work, linked):
    run_job(work, linked, 4, 1, lambda n: {"SLURM_PROCID": str(n), "SLURM_STEP_NUM_TASKS": "4"})
    work.run(linked, "work=30", env={"SLURM_PROCID": "0"})
    profile = work.profile()
    assert profile.calls()["leaf"] == 30 and "rank1 and 2 more" in profile.warnings


def test_jobs_with_names(work, linked):
    for name, ranks in ("first", [0, 1, 2]), ("second", [1]):
        for rank in ranks:
            work.run(linked, f"work={len(name)}", env={**only_a_rank(rank), "PMIX_NAMESPACE": name})
    profile = work.profile()
    assert profile.calls()["leaf"] == 6 and "earlier job" in profile.warnings


def test_jobs_with_neither_name_nor_size(work, linked):
    largest = 0
    for size in 4, 4, 2, 3, 5, 1:
        run_job(work, linked, size, 10, only_a_rank)
        profile = work.profile()
        assert profile.calls()["leaf"] == 10 * size
        assert ("earlier job" in profile.warnings) == (size < largest)
        assert size < largest or profile.warnings == ""
        largest = max(largest, size)


def test_rank_that_never_started_is_not_taken_from_the_job_before(work, linked):
    for size, leaves in (3, 1), (2, 10):
        run_job(work, linked, size, leaves, lambda rank: {"PMI_RANK": str(rank), "PMI_SIZE": "3"})
    profile = work.profile()
    assert profile.calls()["leaf"] == 20 and "rank2" in profile.warnings


@pytest.mark.parametrize("second", ["work=1", "work=01"], ids=["same command", "other command"])
def test_ranks_that_run_in_turn_are_never_merged_in_silence(work, linked, second):
    for size, step in (4, "work=1"), (2, second):
        for rank in range(size):
            work.run(linked, step, env=only_a_rank(rank))
            time.sleep(0.02)
    profile = work.profile()
    assert "job" in profile.warnings
    assert second == "work=1" or profile.calls()["leaf"] == 2


def test_dumps_that_are_named_are_all_read(work, linked):
    for size in 3, 1:
        run_job(work, linked, size, 1, only_a_rank)
    assert work.profile(*(f"fprof.out.rank{rank}" for rank in range(3))).calls()["leaf"] == 3
