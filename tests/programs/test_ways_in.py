"""Each way of getting the runtime into a program records every call, once."""
import shlex
import shutil

import pytest

from support.errand import ERRAND, SOURCES, calls_of_work, files_in
from support.workspace import BUILD, LIBDIR, LINKED

JUMPER = SOURCES / "jumper.c"
TREE = {"main": 1, "main;jump": 1, "main;after": 1}
COUNTS = {"main": 1, "jump": 1, "after": 1}
LINKERS = [("gcc", "bfd"), ("gcc", "gold"), ("clang", "lld")]


@pytest.fixture(scope="module")
def installed(module_work):
    module_work.run("cmake", "--install", BUILD, "--prefix", module_work / "prefix")
    return module_work / "prefix"


@pytest.fixture(scope="module")
def pkg_config(module_work, installed):
    env = {"PKG_CONFIG_PATH": str(next(installed.glob("**/fprof.pc")).parent)}
    return lambda *options: shlex.split(
        module_work.run("pkg-config", *options, "fprof", env=env).stdout)


def profiles_alone_and_under_record(work):
    for command in ["./program"], ["fprof", "record", "./program"]:
        assert work.run(*command).stderr == ""
        assert not (work / "fprof.out.live").exists()
        yield work.profile()
        (work / "fprof.out").unlink()


def assert_exact(work, tree=TREE):
    for profile in profiles_alone_and_under_record(work):
        assert (profile.paths(), profile.warnings) == (tree, "")


def test_preloaded_by_hand(work):
    work.compile(JUMPER)
    work.run("./program", env={"LD_PRELOAD": str(LIBDIR / "libfprof.so.1")})
    assert work.profile().paths() == TREE


def test_installed_in_a_folder_with_a_space(work, installed):
    shutil.copytree(installed, work / "my tools", symlinks=True)
    work.compile(JUMPER)
    assert work.run("my tools/bin/fprof", "record", "./program").stderr == ""
    assert work.profile().paths() == TREE


@pytest.mark.parametrize("compiler, linker", LINKERS)
@pytest.mark.parametrize("flags", [[], ["-O2", "-flto", "-D_FORTIFY_SOURCE=2"]], ids=["O0", "lto"])
@pytest.mark.parametrize("is_first", [True, False])
def test_shared(work, pkg_config, compiler, linker, flags, is_first):
    library = [*pkg_config("--libs"), "-Wl,-rpath," + pkg_config("--variable=libdir")[0]]
    inputs = [*library, JUMPER] if is_first else [JUMPER, *library]
    work.run(compiler, f"-fuse-ld={linker}", "-Wl,--as-needed", "-finstrument-functions", *flags,
             *inputs, "-o", "program")
    assert_exact(work)


def test_shared_with_the_flags_of_the_archive(work, pkg_config):
    work.compile(JUMPER, *pkg_config("--static", "--libs"), f"-Wl,-rpath,{LIBDIR}")
    assert_exact(work)


@pytest.mark.parametrize("compiler, linker", LINKERS)
@pytest.mark.parametrize("flags", [[], ["-O2", "-flto"]], ids=["O0", "lto"])
@pytest.mark.parametrize("before, after", [
    (["-static"], []), (["-Wl,-Bstatic"], ["-Wl,-Bdynamic"]),
], ids=["static", "archive"])
def test_archive(work, pkg_config, compiler, linker, flags, before, after):
    work.compile(JUMPER, f"-fuse-ld={linker}", *flags, *before, *pkg_config("--static", "--libs"),
                 *after, compiler=compiler)
    assert "libfprof" not in work.run("readelf", "-d", "program").stdout
    assert_exact(work)


@pytest.mark.parametrize("static", ["-static", "-static-pie"])
def test_static_with_its_own_memcpy(work, pkg_config, static):
    flags = "-fno-builtin", static, *pkg_config("--static", "--libs")
    work.record(SOURCES / "own_memcpy.c", *flags)
    assert work.profile().paths()["main;copy;memcpy"] == 100000


def test_static_pie_that_forks_and_is_killed(work, pkg_config):
    work.compile(ERRAND, "-static-pie", *pkg_config("--static", "--libs"))
    work.run("./program", "work=1", "detach", "work=100000", "raise=9")
    assert work.profile().calls() == {"main": 1, "work": 2, "leaf": 100001}


@pytest.mark.parametrize("flags", [["-static"], []])
def test_archive_without_wrapping_keeps_counts_exact(work, flags):
    work.compile(JUMPER, *flags, LIBDIR / "libfprof.a")
    for profile in profiles_alone_and_under_record(work):
        assert profile.calls() == COUNTS
        assert profile.paths() == TREE or "repaired" in profile.warnings


def test_archive_with_an_instrumented_library(work, pkg_config):
    work.compile(JUMPER, "-Dmain=inner", "-shared", "-fPIC", output="libinner.so")
    outer = work.write("outer.c", "int inner(void); int main(void) { return inner(); }")
    work.compile(outer, work / "libinner.so", "-Wl,-Bstatic", *pkg_config("--static", "--libs"),
                 "-Wl,-Bdynamic")
    for profile in profiles_alone_and_under_record(work):
        assert profile.calls() == {**COUNTS, "inner": 1}


@pytest.mark.parametrize("flags, wrapper", [
    (LINKED, []), (LINKED, ["fprof", "record"]), ([], ["fprof", "record"]),
], ids=["linked", "both", "record"])
def test_plugins_of_an_uninstrumented_host(work, flags, wrapper):
    work.compile(SOURCES / "host.c", instrument=False)
    work.compile(JUMPER, "-shared", "-fPIC", *flags, output="a.so")
    work.compile(JUMPER, "-shared", "-fPIC", "-Dafter=later", *flags, output="b.so")
    assert work.run(*wrapper, "./program", "./a.so", "./b.so", "./a.so").stderr == ""
    assert files_in(work) == ["a.so", "b.so", "fprof.out", "program"]
    profile = work.profile()
    assert profile.calls() == {"main": 3, "jump": 3, "after": 2, "later": 1}
    assert profile.paths().get("main;after") == 2 or not wrapper and "repaired" in profile.warnings


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_under_asan(work, compiler):
    work.compile(JUMPER, "-fsanitize=address,undefined", *LINKED, compiler=compiler)
    assert_exact(work)
    done = work.record(ERRAND, "-fsanitize=address,undefined", compiler=compiler,
                       arguments=["work=100000"])
    assert done.stderr == "" and work.profile().paths() == calls_of_work(100000)


def symbols(work, *arguments):
    lines = work.run("nm", "--defined-only", "--format=posix", *arguments).stdout.splitlines()
    return {line.split()[0].split("@")[0] for line in lines if line.split()[1:2] not in ([], ["A"])}


def test_exports(work):
    api = """start stop is_active begin begin_with end instant instant_with counter counter_with
        flow_start flow_start_with flow_step flow_step_with flow_end flow_end_with async_begin
        async_begin_with async_instant async_instant_with async_end async_end_with open close flush
        set_process_name set_thread_name set_metadata set_track switch_stack snapshot""".split()
    wrapped = """setjmp _setjmp __sigsetjmp longjmp _longjmp siglongjmp __longjmp_chk vfork
        swapcontext setcontext dlclose _exit _Exit _Unwind_SetIP __pthread_unwind_next
        execve execveat fexecve execv execvp execvpe execl execlp execle posix_spawn posix_spawnp
        system popen prctl syscall clone mlockall pthread_setname_np
        chroot setuid seteuid setreuid setresuid""".split()
    only_shared = """fprof_internal_unloaded fprof_internal_fentry fprof_internal_return
        jump_fcontext ontop_fcontext dlmopen __wrap_dlmopen __gmon_start__""".split()
    common = {"__cyg_profile_func_enter", "__cyg_profile_func_exit",
              *(f"fprof_{name}" for name in api), *(f"__wrap_{name}" for name in wrapped)}
    assert symbols(work, "-D", LIBDIR / "libfprof.so.1") == {
        *common, *wrapped, *only_shared}
    in_archive = symbols(work, "-g", LIBDIR / "libfprof.a")
    assert {name for name in in_archive if not name.startswith("fprof_internal_")} == common
