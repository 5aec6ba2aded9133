"""`record --cpu` around the edges: refusals, programs with no hooks, pauses, losses, ranks."""
import errno
import os
import re
import signal

import pytest

from support import reports
from support.cpu import BLOCKED, PROGRAMS, build_known, check_sums, clocks, parts
from support.freezes import retried_after_a_freeze
from support.workspace import FPROF, LIBDIR, ROOT

RECORD = "record", "--cpu"


@pytest.fixture(scope="module")
def known(module_work):
    return build_known(module_work, output="known")


@pytest.fixture(scope="module")
def plain(module_work):
    return build_known(module_work, output="plain", instrument=False)


@pytest.fixture(scope="module")
def forbid_perf(module_work):
    return module_work.compile(PROGRAMS / "forbid_perf.c", output="forbid", instrument=False)


@pytest.mark.parametrize("error, advice", [
    (errno.EPERM, "--cap-add PERFMON"), (errno.ENOSYS, "seccomp"),
    (errno.EOPNOTSUPP, "CONFIG_PERF_EVENTS")])
def test_a_refusal_comes_before_the_program_starts(work, forbid_perf, error, advice):
    work.write("fprof.out", "an earlier dump")
    done = work.run(forbid_perf, error, FPROF, *RECORD, "touch", "started", status=1)
    assert os.strerror(error) in done.stderr and advice in done.stderr
    assert sorted(path.name for path in work.path.iterdir()) == ["fprof.out"]
    assert (work / "fprof.out").read_text() == "an earlier dump"


def test_a_refusal_names_the_setting(work, forbid_perf):
    """Only fprof sees the higher level: the library opens another file in its place."""
    work.write("level", "4\n")
    mock = work.compile(work.write("mock.c", """
        #define _GNU_SOURCE
        #include <dlfcn.h>
        #include <string.h>
        void *fopen(const char *path, const char *mode) {
            void *(*real)(const char *, const char *) = dlsym(RTLD_NEXT, "fopen");
            return real(strstr(path, "perf_event_paranoid") ? "level" : path, mode);
        }"""), "-shared", "-fPIC", "-ldl", output="mock.so", instrument=False)
    env = {"LD_PRELOAD": str(mock), "ASAN_OPTIONS": "verify_asan_link_order=0"}
    done = work.run(forbid_perf, errno.EACCES, FPROF, *RECORD, "true", status=1, env=env)
    assert "is 4" in done.stderr and "sudo sysctl kernel.perf_event_paranoid=2" in done.stderr


def test_the_sampled_clock_cannot_place_samples(work):
    assert "precise" in work.fprof(*RECORD, "--clock", "sampled", "true", status=2).stderr


@retried_after_a_freeze
def test_a_program_with_no_hooks_gets_a_flat_profile(work, plain):
    done = work.fprof(*RECORD, "sh", "-c", f"{plain} own_work in_libm; true")
    assert "holds no calls" not in done.stderr
    profile = work.profile("--on-cpu")
    check_sums(profile)
    flat = parts(profile, "root")
    assert flat["own_work"] == pytest.approx(clocks(done.stdout)["own_work"].cpu_ns, rel=0.1)
    assert flat["libm"] == pytest.approx(clocks(done.stdout)["in_libm"].cpu_ns, rel=0.1)
    assert "fprof flags" in profile.warnings and "incomplete" not in profile.warnings
    assert re.search(r"\bplain\b", work.fprof("info").stdout)


def test_names_are_stored(work):
    program = build_known(work, "-Wl,--build-id=none", instrument=False)
    work.fprof(*RECORD, program, "own_work")
    program.unlink()
    assert work.profile().function("own_work")["file"].endswith("known.c")


@retried_after_a_freeze
def test_stripped_code_is_one_row_until_its_debug_file_turns_up(work, plain):
    work.run("strip", "-o", "plain", plain)
    work.fprof(*RECORD, "./plain", "own_work", "mixed")
    profile = work.profile()
    assert profile.function("[plain]")["self_ns"] == pytest.approx(500e6, rel=0.1)
    assert "stripped" not in profile.warnings
    named = work.profile("--debug-dir", plain.parent)
    assert named.function("own_work")["self_ns"] == pytest.approx(200e6, rel=0.1)


@pytest.mark.parametrize("flags", [[], [LIBDIR / "libfprof.a", "-lzstd"]], ids=["shared", "static"])
def test_the_hooks_have_no_row(work, flags):
    work.fprof(*RECORD, build_known(work, *flags), "tiny_calls")
    profile = work.profile("--focus", "tiny_calls", "--on-cpu")
    assert not [f for f in profile.functions if "libfprof" in (f["module"] or "")]
    assert not [f for f in profile.functions if re.match("__cyg|hook_|\\[program", f["name"])]


@retried_after_a_freeze
def test_a_skipped_function_is_sampled(work, known):
    work.fprof(*RECORD, "--skip", "own_work", known, "own_work")
    profile = work.profile()
    assert profile.function("own_work")["kind"] == "sampled"
    assert parts(profile, "main")["own_work"] == pytest.approx(200e6, rel=0.1)


@retried_after_a_freeze
def test_nothing_is_kept_of_a_pause(work, known):
    work.fprof(*RECORD, "--paused", "--toggle-signal", "USR2", known, "in_libm", "untraced_thread",
               "toggle", "own_work", "toggle", "in_libm", "sleeps")
    profile = work.profile("--on-cpu")
    assert profile.total_ns == pytest.approx(200e6, rel=0.1)
    assert not work.profile().named("without_hooks")


@retried_after_a_freeze
def test_ctl_starts_a_program_with_no_hooks(work, plain):
    command = FPROF, *RECORD, "--paused", plain, "in_libm", "await_line", "own_work"
    with work.start(*command, stdin=-1) as run:
        assert [run.stdout.readline().split()[0] for _ in range(2)] == ["in_libm", "waiting"]
        work.fprof("ctl", "start", status=None)
        run.communicate("\n")
    flat = parts(work.profile(), "root")
    assert flat["libm"] == 0 and flat["own_work"] > 100e6


@retried_after_a_freeze
def test_a_snapshot_has_the_latest_samples(work, known):
    command = FPROF, *RECORD, "--keep-last", "60s", known, "in_libm", "await_line"
    with work.start(*command, stdin=-1) as run:
        assert [run.stdout.readline().split()[0] for _ in range(2)] == ["in_libm", "waiting"]
        work.fprof("ctl", "snapshot", "-o", "snapshot")
        run.communicate("\n")
    profile = work.profile("snapshot")
    assert parts(profile, "in_libm")["libm"] == pytest.approx(200e6, rel=0.1)
    assert parts(profile, "await_line")[BLOCKED] > 0


def test_keep_last_lets_old_samples_go(work, plain):
    work.fprof(*RECORD, "--keep-last", "1s", "sh", "-c",
               f"{plain} in_libm; sleep 3; exec {plain} mixed")
    flat = parts(work.profile(), "root")
    assert flat["libm"] == 0 and flat["without_hooks"] > 0


@retried_after_a_freeze
def test_each_rank_has_its_own_samples(work, known):
    scenes = "own_work", "in_libm"
    ranks = [work.start(FPROF, *RECORD, "-o", f"rank{rank}", known, scene,
                        env={"PMI_RANK": str(rank)}) for rank, scene in enumerate(scenes)]
    assert [rank.communicate()[1] for rank in ranks] == ["", ""]
    profile = work.profile(*sorted(work.path.glob("rank*")))
    assert parts(profile, "in_libm")["libm"] == pytest.approx(200e6, rel=0.1)
    assert parts(profile, "own_work")["libm"] == 0


def test_lost_records_are_counted(work, known):
    """A stopped recorder leaves the kernel's rings to overflow. Each of the 100,000 rallies is two
    switches, of two records each, and a ring holds fewer than 90,000."""
    with work.start(FPROF, *RECORD, known, "await_line", "ping", "await_line", stdin=-1) as run:
        run.stdout.readline()
        run.send_signal(signal.SIGSTOP)
        try:
            print(file=run.stdin, flush=True)
            run.stdout.readline()
        finally:
            run.send_signal(signal.SIGCONT)
        run.communicate("\n")
    profile = work.profile()
    check_sums(profile)
    (lost,) = re.findall(r"lost (\d+) of its samples", profile.warnings)
    assert 300000 < int(lost) < 600000


@retried_after_a_freeze
def test_the_manual_s_openmp_example_shows_balance_and_barriers(work):
    """The threads get 1/4 and 3/4 of the triangle. The first then spins in the barrier."""
    flags = work.fprof("flags", "gcc").stdout.split()
    work.compile(ROOT / "docs/examples/regions.c", "-O2", "-fopenmp", *flags, instrument=False)
    work.fprof(*RECORD, "./program", env={"OMP_NUM_THREADS": "2", "OMP_WAIT_POLICY": "active"})
    threads = reports.table(work, "--by", "thread", "--on-cpu", "--focus", "triangle*region*")
    light, heavy = sorted(int(thread["total_ns"]) for thread in threads.values())
    assert 2 < heavy / light < 4.5
    assert parts(work.profile(), "triangle")["libgomp"] > 0


def test_one_core_and_many_give_the_same_profile(work, known):
    work.fprof(*RECORD, known, "tiny_calls", "sleeps", "tiny_calls", "in_libm")
    one = "taskset", "-c", min(os.sched_getaffinity(0)), FPROF
    for options in [], ["--on-cpu"], ["--time", "100ms.."]:
        command = "convert", "--to", "folded", *options
        assert work.run(*one, *command).stdout == work.fprof(*command).stdout


@retried_after_a_freeze
def test_without_the_option_untraced_threads_are_mentioned(work, known):
    work.fprof("record", known, "own_work", "untraced_thread")
    done = work.fprof("top")
    (share,) = re.findall(r"\((\d+)[.\d]*%\).*no traced calls.*--cpu", done.stderr)
    assert 40 <= int(share) <= 60
    work.fprof("record", known, "own_work", "rivals")
    assert work.fprof("top").stderr == ""
