"""What `fprof flags` prints for each compiler, and that real build systems can use it."""
import os
import re

import pytest

from support.installing import install
from support.workspace import LIBDIR, ROOT

CLANG = "-finstrument-functions-after-inlining\n"
BEFORE_INLINING = ("-finstrument-functions "
                   "-finstrument-functions-exclude-file-list=/include/c++/,-gnu/c++/,/lib/gcc/\n")

SOURCES = {
    "main.c": """
        void work(void);
        static inline void inlined(void) { work(); }
        int main(void) { inlined(); inlined(); }""",
    "work.c": """
        static volatile int sink;
        __attribute__((noinline)) static void leaf(void) { sink++; }
        __attribute__((noinline)) static void twin(void) { sink++; }
        void work(void);
        __attribute__((noinline)) void work(void) { leaf(); twin(); }""",
    "Makefile": "app: main.o work.o\n\t$(CC) $(CFLAGS) $^ -o $@\n",
    "CMakeLists.txt": """
        cmake_minimum_required(VERSION 3.16)
        project(app C)
        add_library(work SHARED work.c)
        add_executable(app main.c)
        target_link_libraries(app work)""",
    "meson.build": """
        project('app', 'c')
        executable('app', 'main.c', link_with: shared_library('work', 'work.c'))""",
    "configure.ac": """AC_INIT([app], [1])
        AC_PROG_CC
        AC_CHECK_FUNC([fork], [], [AC_MSG_ERROR([the flags break a link test])])
        AC_RUN_IFELSE([AC_LANG_PROGRAM([], [])], [], [AC_MSG_ERROR([they break a run test])])
        AC_CONFIG_FILES([configured.mk])
        AC_OUTPUT\n""",
    "configured.mk.in": "CC = @CC@\nCFLAGS = @CFLAGS@\ninclude Makefile\n",
}
PATHS = {"main": 1, "main;work": 2, "main;work;leaf": 2, "main;work;twin": 2}

BUILDS = {
    "shell": "$CC -O2 $(fprof flags $CC) main.c work.c -o app",
    "lto": "$CC -O2 -flto -Werror $(fprof flags $CC) main.c work.c -o app",
    "ccache": """export CCACHE_DIR=$PWD/ccache CC="ccache $CC"
        make CFLAGS="-O2 $(fprof flags)" && make -B CFLAGS="-O2 $(fprof flags)" &&
        ccache --print-stats | grep -P '^direct_cache_hit\\t[1-9]|^preprocessed_cache_hit\\t[1-9]'
        """,
    "make": "make -s CFLAGS='-O2 -Werror $(shell fprof flags $(CC))'",
    "configure": 'autoconf && ./configure CFLAGS="-O2 $(fprof flags)" && make -f configured.mk',
    "libtool": """F="-O2 $(fprof flags)" L="libtool --tag=CC"
        $L --mode=compile $CC $F -c work.c && $L --mode=link $CC $F work.lo -o libw.la -rpath /x &&
        $CC $F main.c .libs/libw.so -Wl,-rpath,$PWD/.libs -o app""",
    "cmake": 'CFLAGS="-O2 -Werror $(fprof flags)" cmake . && make',
    "meson": 'CFLAGS="-O2 $(fprof flags)" meson setup out && ninja -C out && ln -s out/app .',
}


def flags(work, *words, **options):
    done = work.fprof("flags", *words, **options)
    assert done.stderr == ""
    return done.stdout


def write_sources(work):
    for name, text in SOURCES.items():
        work.write(name, text)


def assert_records(work, program="./app"):
    work.fprof("record", program)
    assert work.profile().paths() == PATHS


@pytest.fixture(scope="module")
def awkward_prefix(module_work):
    install(module_work, module_work / "first")
    return (module_work / "first").rename(module_work / "Ann's tools, $new")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("system", BUILDS)
def test_build_systems_take_the_flags(work, awkward_prefix, system, compiler):
    write_sources(work)
    work.run("sh", "-c", BUILDS[system], env={
        "CC": compiler, "PATH": f"{awkward_prefix}/bin:{work.env['PATH']}",
        "XDG_CACHE_HOME": str(work / "cache")})
    assert (work / "cache/fprof").exists() == (compiler == "gcc")
    files = set(work.path.iterdir())
    work.run("./app")
    assert set(work.path.iterdir()) == files
    assert_records(work)


def test_the_link_to_the_object_needs_a_plain_folder_of_the_users_own(work, awkward_prefix):
    (work / "home").mkdir()
    (work / "open/fprof").mkdir(parents=True)
    (work / "open/fprof").chmod(0o777)
    for cache in ("my cache", "open"):
        done = work.run(awkward_prefix / "bin/fprof", "flags", "gcc",
                        env={"XDG_CACHE_HOME": str(work / cache), "HOME": str(work / "home")})
        (link,) = (work / "home/.cache/fprof").iterdir()
        assert f"-Wl,{link}" in done.stdout.split()
        assert link.resolve() == next(awkward_prefix.rglob("libfprof_hooks.o"))


def test_every_way_to_name_gcc_gives_the_same(work):
    expected = flags(work, "gcc")
    assert "-mfentry" in expected and f" -Wl,{LIBDIR.resolve()}/libfprof_hooks.o" in expected
    work.write("my tools/compiler", '#!/bin/sh\necho noise >&2\nexec gcc "$@"\n').chmod(0o755)
    work.env.update(CCACHE_DIR=str(work / "ccache"), CC="")
    for words in ([], [""], ["cc"], ["g++"], ["gfortran"], ["ccache gcc"], ["ccache", "gcc"],
                  [" gcc -O2 -std=c99 "], ["gcc", "-m64"], ["my tools/compiler"],
                  ["env 'my tools/compiler' -g"]):
        assert flags(work, *words) == expected, words


def test_the_compiler_is_asked_what_it_is(work):
    (work / "gcc").symlink_to(work.run("which", "clang").stdout.strip())
    assert flags(work, "./gcc") == flags(work, env={"CC": "clang++"}) == CLANG
    assert flags(work, "clang", "--target=aarch64-linux-gnu") == CLANG
    assert flags(work, "gcc -U__GNUC__ -D__GNUC__=8") == BEFORE_INLINING


@pytest.mark.large
def test_wrappers_and_cross_compilers(work):
    assert flags(work, "mpicc") == flags(work, "mpifort") == flags(work, "gcc")
    assert flags(work, "aarch64-linux-gnu-g++") == BEFORE_INLINING


def test_a_target_that_cannot_be_recorded_gets_a_warning(work):
    done = work.fprof("flags", "gcc -m32")
    assert done.stdout == BEFORE_INLINING and "cannot record" in done.stderr


@pytest.mark.parametrize("compiler, cause", [
    ("no-such-cc", "cannot run no-such-cc: No such file"), ("gcc --nonsense", "--nonsense"),
    ("true", "does not list its macros"), ("echo", "not a compiler"),
    ("gcc $(touch ran)", "cannot split"), ("gcc 'open", "cannot split")])
def test_what_is_no_compiler_gets_no_flags(work, compiler, cause):
    done = work.fprof("flags", compiler, status=1)
    assert done.stdout == "" and cause in done.stderr
    assert os.listdir(work.path) == []


INSTRUMENTING = """
cmake_minimum_required(VERSION 3.16)
project(app C)
find_package(fprof REQUIRED)
add_library(work STATIC work.c)
add_executable(app main.c)
add_executable(alone main.c work.c)
add_executable(only_library main.c)
target_link_libraries(app work)
target_link_libraries(only_library work)
target_link_options(alone PRIVATE -static)
fprof_instrument(app work AFTER_INLINING)
fprof_instrument(alone STATIC AFTER_INLINING)
"""


@pytest.mark.parametrize("compiler, has_lto", [("gcc", False), ("gcc", True), ("clang", False)])
def test_fprof_instrument_after_inlining(work, compiler, has_lto):
    install(work, work / "my prefix")
    write_sources(work)
    work.write("CMakeLists.txt", INSTRUMENTING)
    work.run("cmake", "-B", "out", f"-DCMAKE_PREFIX_PATH={work / 'my prefix'}",
             f"-DCMAKE_C_COMPILER={compiler}", "-DCMAKE_BUILD_TYPE=Release",
             f"-DCMAKE_INTERPROCEDURAL_OPTIMIZATION={has_lto}")
    commands = work.run("cmake", "--build", "out", "--verbose").stdout
    assert flags(work, compiler).split(" -Wl,")[0].strip() in commands
    for program in ("app", "alone"):
        work.run(f"out/{program}")
        assert work.profile().paths() == PATHS
    work.run("out/only_library")
    assert work.profile().calls()["leaf"] == 2


FETCHING = """
cmake_minimum_required(VERSION 3.22)
project(app C)
add_compile_options(-fprofile -mfentry -minstrument-return=call)
set(FPROF_RUNTIME_ONLY ON)
add_subdirectory(${source} fprof EXCLUDE_FROM_ALL)
add_executable(app main.c work.c)
fprof_instrument(app AFTER_INLINING)
"""


def test_a_parent_s_hooks_do_not_reach_fprof(work):
    write_sources(work)
    work.write("CMakeLists.txt", FETCHING)
    hooks = flags(work, "gcc").strip()
    work.run("cmake", "-B", "out", f"-Dsource={ROOT}",
             env={"CC": "gcc", "CFLAGS": f"-O2 {hooks}", "LDFLAGS": hooks})
    commands = work.run("cmake", "--build", "out", "--verbose", "--parallel", 2).stdout.splitlines()
    ours = [line for line in commands if "fprof_shared.dir" in line and "gcc " in line]
    assert len(ours) > 10
    assert not re.search("-fprofile|-mfentry|-minstrument|libfprof_hooks", " ".join(ours))
    work.run("out/app")
    assert work.profile().paths() == PATHS
