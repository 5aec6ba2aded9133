"""A program that is started within a run is recorded, or the reports name it."""
import os
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

import pytest

from support.workspace import BUILD, LIBDIR, ROOT, Workspace

HAZARDS = ROOT / "tests/programs/hazards"
CHILD = HAZARDS / "child.c"
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]
WAYS = """execve execv execvp execvpe execl execlp execle fexecve syscall execveat posix_spawn
    posix_spawnp clone vfork system popen""".split()

OWN_HOOKS = """
    __attribute__((no_instrument_function)) void __cyg_profile_func_enter(void *f, void *s) {}
    __attribute__((no_instrument_function)) void __cyg_profile_func_exit(void *f, void *s) {}
"""
# It needs no 32-bit libc to be built.
START_32 = 'void _start(void) { __asm__ volatile("int $0x80" : : "a"(1), "b"(0)); }'


@pytest.fixture(scope="module")
def launcher(module_work):
    return module_work.compile(HAZARDS / "launcher.c", output="launcher", instrument=False)


@pytest.fixture(scope="module")
def child(module_work):
    return module_work.compile(CHILD, output="child")


def assert_recorded(work, times=1):
    profile = work.profile()
    assert (profile.calls().get("work"), profile.warnings) == (times, "")


@pytest.mark.parametrize("how", WAYS)
def test_a_cleared_environment_is_recorded_and_looks_cleared(work, launcher, child, how):
    plain = work.run(launcher, how, child)
    done = work.fprof("record", launcher, how, child)
    assert "MINE=1" in plain.stdout and "an argument" in plain.stdout
    assert (sorted(done.stdout.split()), done.stderr) == (sorted(plain.stdout.split()), "")
    assert_recorded(work)


@pytest.mark.parametrize("prefix, seen", [
    ("env -i", []),
    ("env -i LD_PRELOAD=libm.so.6", ["LD_PRELOAD=libm.so.6"]),
    ("env -i LD_PRELOAD= A=1", ["LD_PRELOAD=", "A=1"]),
    ("env -i ASAN_OPTIONS=verbosity=0 env", ["ASAN_OPTIONS=verbosity=0"]),
    ("env -i /bin/sh -c 'unset PWD; exec \"$0\"'", []),
])
def test_what_a_script_sets_is_kept(work, child, prefix, seen):
    done = work.fprof("record", "sh", "-c", f"{prefix} {child}")
    assert (done.stdout.splitlines()[1:], done.stderr) == (seen, "")
    assert_recorded(work)


def test_python_with_an_environment_of_its_own(work, child):
    script = f"import subprocess\nfor _ in range(3): subprocess.run(['{child}'], env={{}})"
    work.fprof("record", sys.executable, "-c", script)
    assert_recorded(work, 3)


def test_settings_reach_the_child(work, child):
    work.fprof("record", "--paused", "env", "-i", child)
    assert "holds no calls" in work.fprof("top", status=1).stderr


def test_a_child_may_choose_another_dump(work, child):
    work.fprof("record", "sh", "-c", f"{child}; env -i FPROF_OUT=other {child}")
    assert_recorded(work)
    assert work.profile("other").calls()["work"] == 1


def test_a_program_that_overwrites_its_environment(work, child):
    source = work.write("title.c", """
        #include <string.h>
        #include <unistd.h>
        int main(int argc, char **argv, char **environment) {
            for (; *environment; environment++) memset(*environment, 'x', strlen(*environment));
            return execve(argv[1], argv + 1, NULL);
        }""")
    work.record(source, arguments=[child])
    assert_recorded(work)


def test_the_archive_passes_the_recording_on(work, child):
    wraps = ["-Wl,-u,__cyg_profile_func_enter,--wrap=execve,--wrap=execv,--wrap=execvp",
             "-Wl,--wrap=execvpe,--wrap=fexecve,--wrap=posix_spawn,--wrap=posix_spawnp",
             "-Wl,--wrap=system,--wrap=popen"]
    work.record(HAZARDS / "launcher.c", "-static", *wraps, LIBDIR / "libfprof.a",
                arguments=["posix_spawn", child])
    assert_recorded(work)


def build_static(work, hooks):
    work.compile(CHILD, "-static", output="helper", instrument=hooks)


def build_static_after_inlining(work, hooks):
    flags = work.fprof("flags").stdout.split() if hooks else []
    work.compile(CHILD, "-static", *flags, output="helper", instrument=False)


def build_musl(work, hooks):
    extra = [work.write("hooks.c", OWN_HOOKS)] if hooks else []
    work.compile(CHILD, *extra, compiler="musl-gcc", output="helper", instrument=hooks)


def build_32_bit(work, hooks):
    source = work.write("bare.c", (OWN_HOOKS if hooks else "") + START_32)
    work.compile(source, "-m32", "-nostdlib", "-pie", "-Wl,--dynamic-linker=/lib/ld-linux.so.2",
                 output="helper", instrument=hooks)


HELPERS = [(build_static, "linked statically"), (build_static_after_inlining, "linked statically"),
           (build_musl, "musl"), (build_32_bit, "32-bit")]


@pytest.mark.parametrize("build, cause", HELPERS)
def test_a_helper_without_hooks_runs_and_raises_no_alarm(work, child, build, cause):
    build(work, hooks=False)
    work.write("script", "#!./helper\n").chmod(0o755)
    assert work.fprof("record", "sh", "-c", f"./helper && ./script && {child}").stderr == ""
    assert_recorded(work)
    assert "preload" not in work.fprof("record", "./helper").stderr.replace("LD_PRELOAD", "")


@pytest.mark.parametrize("build, cause", HELPERS)
def test_a_helper_with_hooks_is_named(work, child, build, cause):
    build(work, hooks=True)
    work.fprof("record", "sh", "-c", f"PATH=$PWD:$PATH; env helper && {child}")
    warnings = work.profile().warnings
    assert f"{work / 'helper'} was not recorded" in warnings and cause in warnings
    assert cause in work.fprof("record", "./helper").stderr
    assert cause in work.fprof("top", status=1).stderr


def test_a_musl_launcher_passes_the_recording_on(work, child):
    work.compile(HAZARDS / "launcher.c", compiler="musl-gcc", instrument=False)
    for how in "execv", "posix_spawn", "vfork", "system":
        assert work.fprof("record", "./program", how, child).stderr == ""
        assert_recorded(work)


def test_a_static_program_with_the_runtime_raises_no_alarm(work):
    work.compile(CHILD, "-static", "-Wl,-u,__cyg_profile_func_enter", LIBDIR / "libfprof.a")
    work.fprof("record", "env", "-i", "./program")
    assert_recorded(work)


def test_a_program_with_hooks_of_its_own_is_named(work, child):
    work.compile(CHILD, work.write("hooks.c", OWN_HOOKS))
    work.fprof("record", "sh", "-c", f"./program; {child}")
    assert "/program has its own hooks" in work.profile().warnings


def test_a_program_that_hides_its_own_hooks_is_named(work):
    own = work.write("hooks.c", '#pragma GCC visibility push(hidden)\n' + OWN_HOOKS)
    work.compile(own, "-c", output="hooks.o", instrument=False)
    assert "program has its own hooks" in work.record(CHILD, "hooks.o").stderr


def test_hooks_that_are_preloaded_first_are_named(work, child):
    work.compile(work.write("hooks.c", OWN_HOOKS), "-shared", output="other.so", instrument=False)
    done = work.fprof("record", "sh", "-c", child, env={"LD_PRELOAD": str(work / "other.so")})
    assert "other.so has its own hooks" in done.stderr


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a program to another user")
class TestOtherUsers:
    @pytest.fixture
    def public(self, child):
        """A folder that anyone can enter, with fprof installed in it, and the child."""
        with tempfile.TemporaryDirectory() as folder:
            work = Workspace(Path(folder))
            work.path.chmod(0o755)
            work.run("cmake", "--install", BUILD, "--prefix", work / "fprof", umask=0o022)
            shutil.copy(child, folder)
            (work / "child").chmod(0o755)
            yield work

    @pytest.mark.parametrize("command", ["./child", "env -i ./child", "env -i sh -c ./child"])
    def test_recorded(self, public, command):
        done = public.run("fprof/bin/fprof", "record", *NOBODY, *command.split())
        assert done.stderr == ""
        assert_recorded(public)

    @pytest.mark.parametrize("command, is_lost", [
        ("./child", True), ("sh -c 'exec ./child a'", True), ("true", False),
        ("sh -c 'cmp child ./child'", False),
    ])
    def test_a_runtime_that_the_user_cannot_read(self, public, command, is_lost):
        (public / "fprof").chmod(0o700)
        done = public.run("fprof/bin/fprof", "record", *NOBODY, *shlex.split(command))
        assert "ld.so" not in done.stderr
        assert ("child was not recorded" in done.stderr) == is_lost

    def test_set_user_id(self, work, child):
        shutil.chown(shutil.copy(child, work / "helper"), 65534)
        (work / "helper").chmod(0o4755)
        work.fprof("record", "sh", "-c", f"./helper; {child}")
        assert "helper was not recorded" in work.profile().warnings

    def test_a_user_who_cannot_reach_the_dump(self, work, child):
        (work / "private").mkdir(0o700)
        work.path.chmod(0o755)
        work.compile(CHILD, "-Wl,-u,__cyg_profile_func_enter", LIBDIR / "libfprof.a",
                     output="helper")
        work.fprof("record", "-o", "private/dump", "sh", "-c",
                   f"{child}; setpriv --reuid=65534 ./helper")
        assert "helper was not recorded" in work.profile("private/dump").warnings
