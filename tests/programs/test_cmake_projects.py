"""fprof in someone else's CMake project: found, fetched, or built as the runtime alone."""
import os
import shutil

import pytest

from support.installing import files_under, install, library_folder, recorded_paths
from support.workspace import ROOT

SOURCES = {
    "main.cpp": """
        #include <fprof.h>
        #include <string>
        extern "C" void from_c(void);
        int size(const std::string &text) { return static_cast<int>(text.size()); }
        int main() {
            std::string text = "abc";
            FPROF_SCOPE("span");
            from_c();
            return size(text + "d") - 4;
        }""",
    "part.c": "void from_fortran(void); void from_c(void) { from_fortran(); }",
    "part.f90": "subroutine from_fortran() bind(c)\nend subroutine\n",
    "plain.cpp": "void leaf(); void leaf() {} int main() { leaf(); }",
    "marks.cpp": '#include <fprof.h>\nint main() { FPROF_SCOPE("span"); }',
}
PLAIN_PATHS = {"main": 1, "main;leaf": 1}

FINDING = """
cmake_minimum_required(VERSION 3.16)
project(app C CXX Fortran)
find_package(fprof 1.0 REQUIRED)
add_library(part STATIC part.c part.f90)
add_executable(app main.cpp)
target_link_libraries(app part)
add_library(whole STATIC plain.cpp)
add_executable(through_library empty.cpp)
target_link_libraries(through_library PRIVATE whole)
fprof_instrument(app part whole)
add_executable(alone plain.cpp)
target_link_options(alone PRIVATE -static)
fprof_instrument(alone STATIC)
add_executable(marks marks.cpp)
target_link_libraries(marks PRIVATE fprof::fprof)
"""

# A parent that does all that it can to get in the way.
FETCHING = """
cmake_minimum_required(VERSION 3.22)
project(app CXX)
set(BUILD_SHARED_LIBS ON)
set(CMAKE_DEBUG_POSTFIX d)
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_C_STANDARD 90)
string(APPEND CMAKE_C_FLAGS " -finstrument-functions -Werror -pedantic")
string(APPEND CMAKE_C_FLAGS_DEBUG " -finstrument-functions")
add_definitions(-finstrument-functions)
add_compile_options(-finstrument-functions -std=c++17 -Werror -Wpedantic)
include_directories(headers)
include(CTest)

function(write_settings file)
  get_cmake_property(names VARIABLES)
  list(REMOVE_DUPLICATES names)
  list(FILTER names INCLUDE REGEX "^(CMAKE_|BUILD_|CPACK_)")
  foreach(name IN LISTS names)
    file(APPEND ${CMAKE_SOURCE_DIR}/${file} "${name}=${${name}}\\n")
  endforeach()
endfunction()

include(FetchContent)
FetchContent_Declare(fprof GIT_REPOSITORY ${url} GIT_TAG main)
write_settings(before)
FetchContent_MakeAvailable(fprof)
write_settings(after)

add_executable(app plain.cpp)
add_executable(alone plain.cpp)
fprof_instrument(app)
fprof_instrument(alone STATIC)
add_executable(marks marks.cpp)
target_link_libraries(marks PRIVATE fprof::fprof)
install(TARGETS app alone marks)
"""


def build(work, source, *options):
    done = work.run("cmake", "-S", source, "-B", "build", *options)
    assert "Warning" not in done.stderr
    work.run("cmake", "--build", "build", "--parallel", os.cpu_count(), timeout=1000)


def write_project(work, lists):
    for name, text in {**SOURCES, "empty.cpp": "", "CMakeLists.txt": lists}.items():
        work.write(f"project/{name}", text)


def paths_when_run(work, program):
    work.run(program)
    return work.profile().paths()


@pytest.mark.parametrize("c, cxx", [("gcc", "g++"), ("clang", "clang++")])
def test_find_package_instruments_each_language(work, c, cxx):
    install(work, work / "first")
    prefix = (work / "first").rename(work / "moved here")
    write_project(work, FINDING)
    build(work, "project", f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_C_COMPILER={c}",
          f"-DCMAKE_CXX_COMPILER={cxx}")

    paths = paths_when_run(work, "build/app")
    assert paths["main;span;from_c;from_fortran"] == paths["main;span;size"] == 1
    assert c == "clang" or not [path for path in paths if "std::" in path]
    assert paths_when_run(work, "build/through_library") == PLAIN_PATHS
    assert paths_when_run(work, "build/alone") == PLAIN_PATHS
    assert paths_when_run(work, "build/marks") == {"span": 1}


@pytest.fixture(scope="module")
def fetched(module_work):
    """A project that fetched fprof and was installed, and what its build had of fprof."""
    work = module_work
    shutil.copytree(ROOT, work / "fprof", ignore=shutil.ignore_patterns(".*", "build", "build-*"))
    for command in ("init -b main", "add .", "commit -m fprof"):
        work.run("git", "-C", "fprof", "-c", "user.name=a", "-c", "user.email=a@example.org",
                 *command.split(), env={"GIT_CONFIG_GLOBAL": os.devnull})
    write_project(work, FETCHING)
    work.write("project/headers/elf.h", "#error not the system's")
    build(work, "project", f"-Durl=file://{work / 'fprof'}", "-DCMAKE_BUILD_TYPE=Debug")
    assert paths_when_run(work, "build/app") == PLAIN_PATHS
    assert "Total Tests: 0" in work.run("ctest", "--test-dir", "build", "-N").stdout
    install(work, work / "prefix", "build")
    shutil.rmtree(work / "build")
    shutil.rmtree(work / "fprof")
    return work


def test_a_fetching_project_records_with_its_build_gone(fetched):
    for program in ("app", "alone"):
        assert recorded_paths(fetched, "prefix/bin/fprof", f"prefix/bin/{program}") == PLAIN_PATHS
    assert recorded_paths(fetched, "prefix/bin/fprof", "prefix/bin/marks")["main;span"] == 1


def test_a_subproject_is_not_instrumented(fetched):
    archive = library_folder(fetched / "prefix") / "libfprof.a"
    needed = fetched.run("nm", "--undefined-only", "prefix/bin/fprof", archive).stdout
    assert "__real_longjmp" in needed and "elf_begin" in needed
    assert "__cyg_profile" not in needed


def test_a_subproject_leaves_its_parents_settings(fetched):
    before, after = (set((fetched / "project" / name).read_text().splitlines())
                     for name in ("before", "after"))
    assert before <= after
    assert not [line for line in after - before
                if line.startswith(("CMAKE_INSTALL", "CMAKE_PROJECT", "BUILD_", "CPACK_"))]


def test_the_runtime_builds_alone_in_any_layout(work):
    build(work, ROOT, "-DFPROF_RUNTIME_ONLY=ON", f"-DCMAKE_INSTALL_PREFIX={work / 'opt/fprof'}",
          f"-DCMAKE_INSTALL_LIBDIR={work / 'lib64'}", "-DCMAKE_BUILD_TYPE=MinSizeRel")
    assert [path.name for path in work.path.iterdir()] == ["build"]
    sought = [line.split(":")[0] for line in (work / "build/CMakeCache.txt").open()
              if line.startswith("FPROF_") and "_LIBRARY:" in line]
    assert sought == ["FPROF_zstd_LIBRARY"]
    work.run("cmake", "--install", "build")
    shutil.rmtree(work / "build")
    assert files_under(work / "opt/fprof") == {"include/fprof.h", "share/man/man3/fprof.3"}

    work.env["PKG_CONFIG_PATH"] = str(work / "lib64/pkgconfig")
    flags = work.run("pkg-config", "--cflags", "--libs", "fprof").stdout.split()
    work.compile(work.write("marks.cpp", SOURCES["marks.cpp"]), *flags)
    work.run("./program", env={"LD_LIBRARY_PATH": work / "lib64"})
    assert work.profile().paths() == {"main": 1, "main;span": 1}
