"""The runtime harms no program that confines itself, locks its memory or is checked."""
import os

import pytest

from support.errand import ERRAND, calls_of_work, files_in
from support.workspace import LIBDIR, LINKED, ROOT

HAZARDS = ROOT / "tests/programs/hazards"
LEAVES = 100000  # for each call of `work`


@pytest.fixture(scope="module")
def confined(module_work):
    return module_work.compile(HAZARDS / "confined.c", "-pthread", output="confined")


@pytest.fixture(scope="module")
def plain(module_work):
    return module_work.compile(HAZARDS / "confined.c", "-pthread", output="plain", instrument=False)


def record(work, *command):
    assert work.fprof("record", "--", *command).stdout == "done\n"
    return work.profile()


@pytest.mark.parametrize("steps, cause", [
    (["tight"], "seccomp"), (["strict"], "seccomp"), (["by_argument"], "seccomp"),
    (["by_argument", "fork"], "seccomp"), (["counter", "fork"], "counter"),
    (["shared_memory"], "CLONE_VM"),
])
def test_it_stops_keeps_what_it_has_and_says_why(work, confined, steps, cause):
    profile = record(work, confined, *steps)
    assert profile.paths() == calls_of_work(LEAVES)
    assert "stopped recording early" in profile.warnings and cause in profile.warnings
    assert files_in(work) == ["fprof.out"]


def test_a_filter_that_lands_on_a_busy_thread(work, confined):
    for _ in range(int(os.environ.get("FPROF_TEST_ROUNDS", 3))):
        assert "seccomp" in record(work, confined, "thread", "tight_for_all").warnings


@pytest.mark.parametrize("steps, works", [
    (["loose"], 2), (["loose", "fork"], 4), (["probe"], 2), (["like_vfork"], 3),
])
def test_it_goes_on_where_it_can(work, confined, steps, works):
    profile = record(work, confined, *steps)
    assert (profile.calls()["leaf"], profile.warnings) == (works * LEAVES, "")


def test_a_filter_that_a_launcher_installed(work, confined, plain):
    profile = record(work, plain, "loose", "exec", confined)
    assert (profile.paths(), profile.warnings) == (calls_of_work(LEAVES), "")
    assert work.fprof("record", plain, "by_argument", "exec", confined).stdout == "done\n"


@pytest.mark.parametrize("step", ["tight", "strict", "counter", "shared_memory"])
def test_no_alarm_for_a_program_without_hooks(work, confined, plain, step):
    profile = record(work, "sh", "-c", f"{plain} {step} >/dev/null && {confined}")
    assert (profile.paths(), profile.warnings) == (calls_of_work(LEAVES), "")


def test_a_static_program_that_starts_without_the_counter(work, plain):
    work.compile(HAZARDS / "confined.c", "-static", "-Wl,-u,__cyg_profile_func_enter",
                 LIBDIR / "libfprof.a")
    done = work.fprof("record", plain, "counter", "exec", "./program")
    assert done.stdout == "done\n" and "counter" in done.stderr


def test_the_programs_allowance_of_locked_memory_is_its_own(work):
    work.compile(HAZARDS / "locker.c", "-pthread")
    # With this capability there would be no limit.
    limited = ["setpriv", "--bounding-set=-ipc_lock"] if os.geteuid() == 0 else []
    alone_kb, growth_kb = map(int, work.run(*limited, "./program", 8192).stdout.split())
    for allowance_kb in 8192, alone_kb + 256:
        done = work.run(*limited, "fprof", "record", "./program", allowance_kb)
        locked_kb, growth_kb = map(int, done.stdout.split())
        assert abs(locked_kb - alone_kb) < 128 and growth_kb == 64
        assert (work.profile().calls()["leaf"], done.stderr) == (400000, "")


def test_clean_under_valgrind(work):
    work.compile(HAZARDS / "confined.c", "-pthread")
    done = work.fprof("record", "valgrind", "-q", "--error-exitcode=7", "./program", "fork")
    assert done.stderr == "" and work.profile().calls()["leaf"] == 3 * LEAVES


@pytest.mark.parametrize("part", ["libfprof_anchor.o", "libfprof_hooks.o"])
def test_linked_objects_keep_the_marks_for_cet(work, part):
    work.compile(ERRAND, "-c", "-fcf-protection", output="own.o")
    work.run("ld", "-r", "own.o", LIBDIR / part, "-o", "all.o")
    assert "IBT, SHSTK" in work.run("readelf", "-n", "all.o").stdout


def test_the_archive_keeps_the_marks_for_cet(work):
    work.run("ar", "x", LIBDIR / "libfprof.a")
    for member in files_in(work):
        # IBT in the core is up to the zstd that is linked into it.
        assert ("SHSTK" if member == "core.o" else "IBT, SHSTK") in work.run(
            "readelf", "-n", member).stdout


@pytest.mark.parametrize("flags", [[], LINKED], ids=["preloaded", "linked"])
def test_threads_keep_their_names_in_a_crash(work, flags):
    source = work.write("names.c", """
        #define _GNU_SOURCE
        #include <pthread.h>
        #include <signal.h>
        #include <sys/prctl.h>
        #include <unistd.h>
        pthread_barrier_t barrier;
        void by_itself(void) { pthread_setname_np(pthread_self(), "itself"); }
        void by_prctl(void) { prctl(PR_SET_NAME, "prctl with a long name"); }
        void by_main(void) {}
        void *run(void *job) { ((void (*)(void))job)(); pthread_barrier_wait(&barrier); pause(); }
        int main(void) {
            pthread_t thread;
            pthread_barrier_init(&barrier, NULL, 4);
            pthread_create(&thread, NULL, run, by_itself);
            pthread_create(&thread, NULL, run, by_prctl);
            pthread_create(&thread, NULL, run, by_main);
            pthread_barrier_wait(&barrier);
            pthread_setname_np(thread, "other");
            raise(SIGKILL);
        }""")
    work.record(source, "-pthread", *flags, status=137)
    for name, job in ("itself", "by_itself"), ("prctl with a lo", "by_prctl"), ("other", "by_main"):
        assert work.profile("--thread", name).calls() == {"run": 1, job: 1}
