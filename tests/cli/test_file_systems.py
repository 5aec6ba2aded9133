"""Recording where locks are dropped or refused, and where files are removed or torn."""
import os
import shutil
import signal
import struct

import pytest

from support import frames
from support.errand import SOURCES, files_in, go_on, running, spools_in, state_of, wait_until
from support.lodger import assert_whole, build_lodger, choose_way  # noqa: F401
from support.workspace import FPROF

PAGE = 4096


@pytest.fixture(scope="module")
def refuse_locks(module_work):
    return module_work.compile(SOURCES / "refuse_locks.c", instrument=False, output="refuse_locks")


@pytest.fixture(params=["nfs", "lustre"])
def mock(request, refuse_locks):
    return [refuse_locks, "read-only" if request.param == "nfs" else "all"]


def on_overlay(work, script, *arguments):
    """Runs a script in an overlay that only it can see, and copies what it leaves to the folder."""
    (work / "layers").mkdir()
    whole = f"""mount -t tmpfs none layers && cd layers && mkdir lower upper work top &&
        mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work none top && cd top || exit 99
        {script}; cp -r . ../.."""
    return work.run("unshare", "-Urm", "sh", "-c", whole, "sh", *arguments)


@pytest.mark.parametrize("ending", ["exec", "raise=11"])
def test_overlay_keeps_the_last_calls_of_a_process_that_forks(work, lodger, ending):
    on_overlay(work, '"$@"', FPROF, "record", lodger, "fork", "work=1", "parent", "reap",
               "work=1000", ending)
    assert work.profile().calls()["leaf"] == 1001 and not (work / "fprof.out.live").exists()


def test_overlay_tells_the_living_from_the_dead(work, lodger):
    """The first process has no descriptor left to hold a lock with."""
    script = """mkfifo in out
        "$1" work=1 close ready wait work=10 <in >out & exec 3>in; read _ <out
        "$1" work=100 raise=9; "$1" work=1000; fprof record "$1" 2>refusal; fprof top 2>live >&2
        echo >&3; wait; rm in out"""
    on_overlay(work, script, lodger)
    assert "still writing" in (work / "refusal").read_text()
    assert "still running" in (work / "live").read_text()
    assert_whole(work, 1111)
    assert not (work / "fprof.out.old").exists()


def test_overlay_with_processes_in_other_pid_namespaces(work, lodger):
    script = """for leaves in 1 10 100; do unshare -pf --mount-proc sh -c \\
        "$0 work=$leaves fork work=1000 parent reap nap=100 work=$leaves raise=11; true" & done
        wait"""
    on_overlay(work, '"$@"', FPROF, "record", "sh", "-c", script, lodger)
    assert_whole(work, 3222)


def test_container_that_is_started_again_takes_over_its_dump(work, lodger):
    script = """unshare -pf --mount-proc sh -c "$1 work=5 raise=9; true"
        unshare -pf --mount-proc fprof record "$1" work=1"""
    on_overlay(work, script, lodger)
    assert_whole(work, 1)
    assert_whole(work, 5, "fprof.out.old")


def test_crash_without_locks_is_one_whole_file(work, mock, lodger):
    work.run(*mock, FPROF, "record", lodger, "fork", "work=1", "parent", "reap", "work=10",
             "raise=11", status=128 + signal.SIGSEGV)
    assert work.profile().calls()["leaf"] == 11 and files_in(work) == ["fprof.out"]


def test_live_dump_without_locks_is_never_replaced(work, mock, lodging, lodger):
    with running(work, *mock, *lodging, "work=1", "ready", "wait") as job:
        assert "still writing" in work.run(*mock, FPROF, "record", lodger, status=1).stderr
        work.run(*mock, lodger, "work=10")
        go_on(job)
        assert job.wait() == 0
    assert files_in(work) == ["fprof.out"]
    assert_whole(work, 11)


def test_programs_that_start_at_once_without_locks_share_a_dump(work, mock, lodger):
    work.run(*mock, lodger, "work=7", "raise=9", status=None)
    jobs = [work.start(*mock, lodger, "work=1", "ready", "wait", stdin=-1) for _ in range(12)]
    for job in jobs:
        job.stdout.readline()
    assert {job.communicate("\n") for job in jobs} == {("", "")}
    assert_whole(work, 12)
    assert_whole(work, 7, "fprof.out.old")


def test_smaller_job_without_locks_retires_the_other_ranks(work, mock, lodger):
    for size in 4, 2:
        for rank in range(size):
            work.run(*mock, lodger, f"work={size}",
                     env={"PMI_RANK": str(rank), "PMI_SIZE": str(size)})
    assert_whole(work, 2, "fprof.out.rank0")
    profile = work.profile()
    assert (profile.calls()["leaf"], profile.warnings) == (4, "")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can mount btrfs")
@pytest.mark.parametrize("options", [[], ["--mixed"]], ids=["plain", "mixed"])
def test_full_btrfs_raises_no_signal(work, lodging, options):
    """After a sync, btrfs needs new space for each mapped page that is written again."""
    with open(work / "image", "wb") as image:
        image.truncate((16 if options else 120) << 20)
    work.run("mkfs.btrfs", "-q", *options, "image")
    script = """mkdir disk; mkfifo in out; mount -o loop image disk && cd disk || exit 99
        "$@" work=100000 ready wait work=100000 <../in >../out & exec 3>../in; read _ <../out
        sync -f .; for name in 1 2 3; do cat /dev/zero >$name; sync -f .; done 2>/dev/null
        echo >&3; wait $!"""
    work.run("unshare", "-m", "sh", "-c", script, "sh", *lodging)
    (work / "image").unlink()


@pytest.mark.parametrize("removal", ["rm fprof.out", "rm -r fprof.out*", ": >fprof.out"])
def test_dump_that_a_script_removes_comes_back(work, lodger, removal):
    shutil.copy(lodger, work / "app")
    work.fprof("record", "sh", "-c", f"{removal}; exec ./app work=1000 raise=11", status=None)
    (work / "app").unlink()
    assert work.profile().calls()["leaf"] == 1000 and files_in(work) == ["fprof.out"]


@pytest.mark.parametrize("takes_folder", [False, True])
def test_removed_dump_comes_back_with_its_earlier_calls(work, lodging, takes_folder):
    with running(work, *lodging, "work=300000", "ready", "wait", "work=200000") as job:
        (work / "fprof.out").unlink()
        if takes_folder:
            # In one step, since the recorder may be bringing files back meanwhile.
            shutil.rmtree((work / "fprof.out.live").rename(work / "removed"), ignore_errors=True)
        assert job.communicate("\n") == ("", "")
    assert_whole(work, 500000)


def test_process_whose_dump_was_taken_says_so(work, lodger):
    steps = "work=5", "ready", "wait", "fork", "work=5", "parent", "reap"
    with running(work, lodger, *steps) as job:
        (work / "fprof.out").unlink()
        work.run(lodger, "work=1")
        assert "another file has taken its place" in job.communicate("\n")[1]
    assert_whole(work, 1)


def tear_an_append(work):
    """Leaves what a writer does that is killed at the end of a page."""
    frame = frames.record(frames.NAMES, os.urandom(3 * PAGE))
    with open(work / "fprof.out.live/ledger", "r+b") as ledger:
        ledger.seek(64)  # appends_under_way
        ledger.write(struct.pack("<Q", 1))
    with open(work / "fprof.out", "ab") as dump:
        dump.write(frame[:2 * PAGE - dump.tell() % PAGE])


@pytest.mark.parametrize("later_leaves", [0, 200000])
def test_torn_append_hurts_no_other_frame(work, lodging, later_leaves):
    with running(work, *lodging, "work=5", "ready", "wait", f"work={later_leaves}", "ready",
                 "wait") as job:
        tear_an_append(work)
        go_on(job)
        job.stdout.readline()
        assert "damaged" not in work.profile().warnings
        assert job.communicate("\n") == ("", "")
    assert_whole(work, 5 + later_leaves)


def test_next_run_mends_a_torn_end(work, lodger):
    with running(work, lodger, "work=5", "ready", "wait") as job:
        tear_an_append(work)
        job.kill()
        wait_until(lambda: state_of(job.pid) == "Z")
    work.run(lodger)
    assert_whole(work, 5, "fprof.out.old")


@pytest.mark.parametrize("keep", ["", "100M"])
def test_processes_that_close_and_open_the_run_at_once(work, lodger, keep):
    """With `record` gone, each that ends may be the last, while another is starting."""
    runs = int(os.environ.get("FPROF_TEST_ROUNDS", 15))
    loop = f'for i in $(seq {runs}); do "$0" work=1 fork work=40000 parent; done'
    script = f"echo $$; read _; for i in 1 2 3; do {loop} & done; wait"
    with running(work, FPROF, "record", "sh", "-c", script, lodger,
                 env={"FPROF_KEEP_LAST": keep}) as job:
        job.kill()
        assert job.communicate("\n") == ("", "")
    assert work.profile().calls()["leaf"] == 3 * runs * 40001
    assert files_in(work) == ["fprof.out"]
    work.run("zstd", "-tq", "fprof.out")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root's runs have a shelf for guests")
def test_last_process_removes_a_shelf_that_was_missing_when_it_came(work, lodger):
    """That is what it finds when the run has just closed, and another process opens it again."""
    guests = work / "fprof.out.live/guests"
    with running(work, lodger, "work=1", "ready", "wait") as first:
        guests.rename(work / "aside")
        with running(work, lodger, "work=10", "ready", "wait") as last:
            (work / "aside").rename(guests)
            assert [job.communicate("\n") for job in (first, last)] == 2 * [("", "")]
    assert_whole(work, 11)


def test_ten_times_the_live_processes_take_ten_times_the_system_calls(work, lodging):
    def system_calls(crowd):
        work.run("strace", "-f", "-c", "-U", "calls", "-o", "counts", *lodging, f"crowd={crowd}",
                 env={"ASAN_OPTIONS": "detect_leaks=0"})
        assert_whole(work, crowd)
        return int((work / "counts").read_text().split()[-2])

    assert system_calls(120) < 15 * system_calls(12)


def test_spools_of_killed_workers_do_not_pile_up(work, lodger):
    with running(work, lodger, "brood=60", "ready", "wait"):
        assert len(spools_in(work)) <= 3
        assert work.profile().calls()["churn"] == 60


def test_dump_cut_by_max_size_gets_its_names(work):
    """The names alone are more than the room that is kept for them."""
    names = [f"f{os.urandom(12).hex()}" for _ in range(1500)]
    source = "".join(f"void {name}(void) {{}}\n" for name in names)
    source += f"void (*all[])(void) = {{{', '.join(names)}}};\n"
    source += "int main(void) { for (unsigned long i = 0, x = 1; i < 2000000; i++)\n"
    source += "    all[((x = x * 6364136223846793005 + 1) >> 40) % 1500](); }"
    done = work.record(work.write("many.c", source), options=["--max-size", "250K"])
    assert "maximum size" in done.stderr
    (work / "program").unlink()
    assert set(work.profile().calls()) == {"main", *names}
