"""One program, built in many ways, has the right name, file and line for each function."""
import re
from pathlib import Path

import pytest

from support.workspace import LIBDIR

# "@ NAME" marks the line on which a function is defined.
SOURCES = {
    "include/shared.h": """
        #ifdef __cplusplus
        extern "C"
        #endif
        int in_other_file(int);
        static inline int in_header(int x) { // @ in_header
            return x + 1;
        }
    """,
    "src/other.c": """
        #include "../include/shared.h"
        static int namesake(int x) { // @ namesake
            return in_header(x) * 3;
        }
        int in_other_file(int x) { // @ in_other_file
            return namesake(x);
        }
    """,
    "src/main.c": """
        #include "shared.h"
        int never_called(int x) { return x * 7; }
        static int
        namesake(int x) // @ namesake
        {
            return x ? namesake(x - 1) : in_header(x);
        }
        __attribute__((cold)) static int rarely(int x) { // @ rarely
            return in_other_file(x);
        }
        int main(int argc, char **argv) { // @ main
            return namesake(argc) + rarely(argc) < 0;
        }
    """,
    "src/main.cpp": """
        #include "shared.h"
        namespace app {
        struct Shape {
            int area(int) const;
            Shape() { // @ app::Shape::Shape()
            }
        };
        int Shape::area(int x) const { // @ app::Shape::area(int) const
            return in_header(x);
        }
        template <class T> T twice(T x) { // @ int app::twice<int>(int)
            return x + x;
        }
        namespace {
        int hidden(int x) { // @ app::(anonymous namespace)::hidden(int)
            return in_other_file(x);
        }
        }
        inline int apply(int x) { // @ app::apply(int)
            auto add = [x](int y) { // @ app::apply(int)::{lambda(int)#1}::operator()(int) const
                return x + y;
            };
            return add(x);
        }
        }
        int main(int argc, char **) { // @ main
            return app::Shape().area(app::twice(app::hidden(app::apply(argc)))) < 0;
        }
    """,
    "src/main.f90": """
        module solver
        contains
            subroutine step(x) ! @ __solver_MOD_step
                call outside(x)
                call inner
            contains
                subroutine inner ! @ inner
                    x = x * 2
                end subroutine
            end subroutine
        end module
        subroutine outside(x) ! @ outside_
            x = x + 1
        end subroutine
        program demo ! @ MAIN__
            use solver ! @ main
            x = command_argument_count()
            call step(x)
            if (x < 0) stop 1
        end program
    """,
}

STATIC = ["-Wl,-u,__cyg_profile_func_enter", LIBDIR / "libfprof.a"]
WAYS = [
    "-O0", "-O1", "-O2", "-O3", "-O2 -fno-pie -no-pie", "-O2 -static", "-O2 -fuse-ld=gold",
    "-O2 -fuse-ld=lld", "-O2 -fuse-ld=lld -fno-pie -no-pie", "-O2 -flto", "-O2 -gdwarf-4",
    "-O2 -gdwarf-5", "-O2 -gdwarf-4 -gsplit-dwarf", "-O2 -gdwarf-5 -gsplit-dwarf", "-O2 -gz",
    "-O2 -ffunction-sections -Wl,--gc-sections", "-O2 -Wl,--build-id=none",
]
COMPILERS = ["gcc", "clang", "g++", "clang++", "gfortran"]
BUILDS = [(compiler, way) for compiler in COMPILERS for way in WAYS] + [
    ("g++", "-O2 -fdebug-types-section"), ("gcc", "-O2 -gz=zlib-gnu"),
    ("gcc", "-O2 -flto -flto-partition=max"), ("clang++", "-O2 -flto=thin")]


def build(work, compiler, way):
    """Returns the name, file and line that each function should have."""
    main = {"gcc": "main.c", "clang": "main.c", "gfortran": "main.f90"}.get(compiler, "main.cpp")
    used = [f"src/{main}"] + ([] if compiler == "gfortran" else ["src/other.c", "include/shared.h"])
    flags = way.split() + (["-fuse-ld=lld"] if "clang" in compiler and "-flto" in way else [])
    expected = set()
    for name in used:
        path = work.write(name, SOURCES[name])
        for number, line in enumerate(SOURCES[name].split("\n"), 1):
            expected |= {(marked, str(path), number) for marked in re.findall("@ (.*)", line)}
    driver = "clang" if "clang" in compiler else "gcc"  # which goes by a file's extension
    objects = [work.compile(name, "-c", "-Iinclude", *flags, compiler=driver, output=f"{name}.o")
               for name in used[:2]]
    runtime = STATIC if "-static" in flags else []
    work.run(compiler, "-g", *objects, *flags, *runtime, "-o", "program")
    return expected


def places(profile):
    # The C++ copy of the header's function is mangled, and the C copy is not.
    return {(f["name"].replace("in_header(int)", "in_header"), f["file"], f["line"])
            for f in profile.functions}


@pytest.mark.parametrize("compiler, way", BUILDS)
def test_names_files_and_lines(work, compiler, way):
    expected = build(work, compiler, way)
    assert work.fprof("record", "./program").stderr == ""
    (work / "program").unlink()
    profile = work.profile()
    assert (places(profile), profile.warnings) == (expected, "")


@pytest.mark.parametrize("compiler", COMPILERS)
def test_less_and_less_is_known(work, compiler):
    expected = build(work, compiler, "-O2")
    work.fprof("record", "--no-names", "./program")
    symbols = work.run("nm", "program").stdout

    work.run("strip", "--strip-debug", "program")
    profile = work.profile()
    assert (places(profile), profile.warnings) == ({(n, None, None) for n, *_ in expected}, "")

    work.run("strip", "program")
    profile = work.profile()
    for function in profile.functions:
        assert function["name"] == f"program+{function['address']}"
        assert f"{int(function['address'], 16):016x} " in symbols
    assert len(profile.functions) >= len(expected)
    assert profile.warnings.count("\n") == 1 and "program is stripped" in profile.warnings


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
@pytest.mark.parametrize("version", ["-gdwarf-4", "-gdwarf-5"])
@pytest.mark.parametrize("root", [".", "project", "/else/where"])
def test_a_reproducible_build_has_one_plain_path_for_each_file(work, compiler, version, root):
    work.write("obj/main.c", SOURCES["src/main.c"])
    for name in ("src/other.c", "include/shared.h"):
        work.write(name, SOURCES[name])
    work.run(compiler, version, "-finstrument-functions", f"-ffile-prefix-map={work.path}={root}",
             f"-I{work.path}/include", "main.c", "../src/other.c", cwd=work / "obj")
    work.fprof("record", "obj/a.out")
    assert {f["file"] for f in work.profile().functions} == {
        str(Path(root, name)) for name in ("obj/main.c", "src/other.c", "include/shared.h")}


def test_a_source_path_through_a_symbolic_link(work):
    source = work.write("real/main.c", "int main(void) {}")
    (work / "real/inner").mkdir()
    (work / "link").symlink_to("real/inner")
    work.record("link/../main.c")
    assert work.profile().function("main")["file"] == str(source)


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld"])
def test_a_library_function_whose_address_a_fixed_program_takes(work, linker):
    """Its hook reports a slot in the program's PLT."""
    work.compile(work.write("lib.c", "void pointed_at(void) {}"), "-shared", "-fPIC",
                 output="lib.so")
    source = "void pointed_at(void); int main(void) { void (*volatile f)() = pointed_at; f(); }"
    work.record(work.write("main.c", source), "-fno-pie", "-no-pie", f"-fuse-ld={linker}",
                work / "lib.so")
    assert work.profile().paths() == {"main": 1, "main;pointed_at": 1}


def test_a_stripped_library_names_only_what_it_exports(work):
    source = "static void inside(void); void exported(void) { inside(); } void inside(void) {}"
    work.compile(work.write("lib.c", source), "-shared", "-fPIC", "-s", output="lib.so")
    work.record(work.write("main.c", "void exported(void); int main(void) { exported(); }"),
                work / "lib.so")
    assert re.fullmatch(r"main;exported;lib\.so\+0x[0-9a-f]+", max(work.profile().paths(), key=len))


def test_of_aliases_the_plain_global_one_is_shown(work):
    work.record(work.write("main.c", """
        static void local(void) {}
        void __inner(void) __attribute__((alias("local")));
        void weak(void) __attribute__((weak, alias("local")));
        void public(void) __attribute__((alias("local")));
        int main(void) { weak(); }"""))
    assert work.profile().paths() == {"main": 1, "main;public": 1}
