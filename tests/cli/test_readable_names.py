"""Names as tables show them, and users' bytes in every format."""
import csv
import io
import json
import os
import re
from xml.etree import ElementTree

import pytest

from support.workspace import Workspace

CXX = """
#include <string>
namespace app {
template <class T> T twice(T x) { return x + x; }
template <int N> struct Box { static int get() { return N; } };
template <class T> void pick(T) {}
template <class T> void pick(T, T) {}
int scale(int x) { return x; }
int scale(double x) { return x; }
namespace { void hidden() {} }
struct Base { virtual ~Base() {} };
struct Left : virtual Base { Left(); };
Left::Left() {}
struct Leaf : Left {};
struct Value {
    bool operator<(const Value &) const { return true; }
    template <class T> void operator<<(T) {}
    void operator()() {}
    int get() { return 1; }
    int get() const { return 2; }
};
void a_function_with_a_name_that_is_far_too_long_for_a_narrow_terminal(const std::string *) {}
}
int main() {
    using namespace app;
    twice(1), twice(1), twice(1.0), twice(1L), Box<1>::get(), Box<2>::get();
    pick(1), pick(1.0), pick(1, 2), scale(1), scale(1.0), hidden();
    Left left;
    delete static_cast<Base *>(new Leaf);
    Value value;
    (void)(value < value), value << 1, value << 'c', value(), value.get();
    static_cast<const Value &>(value).get();
    auto first = [value](int) {};
    auto second = [](auto) {};
    first(1), second(1), second(1.0);
    a_function_with_a_name_that_is_far_too_long_for_a_narrow_terminal(nullptr);
}
"""


def rows(work, *options, **run_options):
    """{name: calls}, as `top` shows them."""
    text = work.fprof("top", "-n", "0", "--columns", "calls", *options, **run_options).stdout
    found = re.findall(r"^ *(\d+) +(.*)$", text, re.MULTILINE)
    assert len(found) == len({name for _, name in found})
    return {name: int(calls) for calls, name in found}


@pytest.fixture(scope="module", params=["g++", "clang++"])
def cxx(module_work, request):
    module_work.record(module_work.write("a.cpp", CXX), compiler=request.param)
    return module_work


def test_short_names(cxx):
    assert rows(cxx).items() >= {
        "app::twice ×3": 4, "app::Box::get ×2": 2, "app::pick (a.cpp:6) ×2": 2,
        "app::pick (a.cpp:7)": 1, "app::scale(int)": 1, "app::scale(double)": 1,
        "app::(anonymous namespace)::hidden": 1, "app::Left::Left": 1, "app::Left::Left [base]": 1,
        "app::Leaf::~Leaf [deleting]": 1, "app::Value::operator<": 1,
        "app::Value::operator<< ×2": 2, "app::Value::operator()": 1, "app::Value::get()": 1,
        "app::Value::get() const": 1}.items()
    lambdas = {re.sub(r"[#$]\d", "", name): n for name, n in rows(cxx).items() if "main::" in name}
    assert lambdas == {"main::{lambda}": 1, "main::{lambda} ×2": 2}


def test_full_and_raw_names_split_the_instantiations(cxx):
    assert rows(cxx, "--names", "full").items() >= {
        "int app::twice<int>(int)": 2, "double app::twice<double>(double)": 1,
        "app::Box<2>::get()": 1}.items()
    raw = rows(cxx, "--names", "raw")
    assert raw["_ZN3app5twiceIiEET_S1_"] == 2
    assert set(raw) <= set(cxx.run("nm", "program").stdout.split())


def test_json_always_has_full_names_and_callgrind_by_default(cxx):
    for options in ([], ["--names", "short"], ["--names", "raw"]):
        assert cxx.profile(*options).function("int app::twice<int>(int)")["calls"] == 2
    assert ") int app::twice<int>(int)\n" in cxx.fprof("convert", "--to", "callgrind").stdout
    assert "twice<" not in cxx.fprof("convert", "--to", "callgrind", "--names", "short").stdout


def test_a_name_is_cut_from_the_left(cxx):
    (name,) = (name for name in rows(cxx, env={"COLUMNS": "60"}) if "terminal" in name)
    assert name.startswith("…") and name.endswith("narrow_terminal") and len(name) < 60


def test_namesakes_get_just_enough_and_copies_are_one_row(work):
    work.write("shared.h", "static inline void copied(void) {}")
    for path, user, helper in [("a.c", "a", "by_file"), ("b.c", "b", "by_file"),
                               ("x/c.c", "x", "by_path"), ("y/c.c", "y", "by_path"),
                               ("lib.c", "USER", "by_module")]:
        work.write(path, f'#include "shared.h"\nstatic void {helper}(void) {{ copied(); }}\n'
                         f"void {user}(void) {{ {helper}(); }}")
    libraries = [work.compile("lib.c", "-shared", "-fPIC", f"-DUSER={name}", output=f"{name}.so")
                 for name in "pq"]
    work.write("main.c", "void a(), b(), x(), y(), p(), q();"
                         "int main() { a(), b(), b(), x(), y(), p(), q(); }")
    work.record("main.c", "a.c", "b.c", "x/c.c", "y/c.c", "-I.", *libraries)
    assert {name: calls for name, calls in rows(work).items() if len(name) > 4} == {
        "copied": 7, "by_file (a.c)": 1, "by_file (b.c)": 2, "by_module (p.so)": 1,
        "by_module (q.so)": 1, f"by_path ({work.path}/x/c.c:2)": 1,
        f"by_path ({work.path}/y/c.c:2)": 1}


def test_namesakes_without_debug_information_stay_apart(work):
    work.write("b.c", "static void helper(void) {} void b(void) { helper(); helper(); }")
    work.write("a.c", "static void helper(void) {} void b(void); int main() { helper(); b(); }")
    work.record("a.c", "b.c", "-g0")
    assert sorted(calls for name, calls in rows(work).items() if "helper (" in name) == [1, 2]


def test_a_fortran_module_procedure(work):
    work.record(work.write("a.f90", """
        module solver
        contains
            subroutine step
            end subroutine
        end module
        use solver
        call step
        end"""))
    assert rows(work)["solver::step"] == rows(work, "--names", "raw")["__solver_MOD_step"] == 1


@pytest.mark.large
@pytest.mark.parametrize("scheme", [[], ["-Csymbol-mangling-version=v0"]], ids=["default", "v0"])
def test_rust(work, scheme):
    """rustc does not instrument, so the functions call the hooks themselves."""
    work.write("app.rs", """
        extern "C" {
            fn __cyg_profile_func_enter(function: usize, caller: usize);
            fn __cyg_profile_func_exit(function: usize, caller: usize);
        }
        fn called(f: usize) {
            unsafe { __cyg_profile_func_enter(f, 0); __cyg_profile_func_exit(f, 0) }
        }
        struct Row;
        impl Row { fn parse() { called(Row::parse as usize) } }
        mod util { pub fn sort<T>() { crate::called(sort::<T> as usize) } }
        fn main() { Row::parse(); util::sort::<u8>(); util::sort::<i64>(); }""")
    work.run("rustc", "-g", *scheme, "app.rs")
    work.fprof("record", "./app")
    assert {re.sub("[<>]", "", name): calls for name, calls in rows(work).items()} == {
        "app::Row::parse": 1, "app::util::sort ×2": 2}
    assert {f["line"] for f in work.profile().functions} == {10, 11}


# Clears the screen, starts a line, holds a C1 control, and is neither UTF-8 nor plain text.
HOSTILE = "\x1b[2J\nLINE\r\t\x07\x9b\udcff<&\";,\\"
CONTROLS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


@pytest.fixture(scope="module")
def hostile(tmp_path_factory):
    work = Workspace(tmp_path_factory.mktemp("hostile"))
    source = work.write("a.c", """#line 1 "file%s.c"
        #include <sys/prctl.h>
        void victim(void) {}
        int main(int argc, char **argv) { prctl(PR_SET_NAME, argv[1]); victim(); }
        """ % "".join(f"\\{byte:03o}" for byte in os.fsencode(HOSTILE)))
    work.compile(source)
    work.run("objcopy", "--redefine-sym", f"victim=name{HOSTILE}", "program", f"module{HOSTILE}")
    work.fprof("record", f"./module{HOSTILE}", HOSTILE)
    return work


def harmless(data):
    text = data.decode()
    assert not CONTROLS.search(text) and "\nLINE" not in text
    return text


@pytest.mark.parametrize("arguments", [
    "top --columns all", "top --by file", "top --by module", "top --by thread", "top --by process",
    "top --per-thread --names raw", "tree --min-percent 0", "tree --callers", "replay", "info",
    "replay --tail 5", "diff fprof.out fprof.out", "convert --to callgrind", "convert --to folded",
    "convert --to csv --columns all", "convert --to json", "convert --to chrome",
    "convert --to flamegraph"])
def test_control_characters_reach_no_output(hostile, arguments):
    done = hostile.fprof(*arguments.split(), text=False)
    text = harmless(done.stdout + done.stderr)
    assert "LINE" in text or arguments.startswith("diff")


def test_control_characters_break_no_format(hostile):
    def convert(*arguments):
        return hostile.fprof("convert", "--to", *arguments).stdout

    valid = HOSTILE.replace("\udcff", "\ufffd")
    function = hostile.profile().function(f"name{valid}")
    assert function["file"].endswith(f"file{valid}.c")
    assert function["module"].endswith(f"module{valid}")
    assert "LINE" in str(json.loads(convert("chrome")))
    assert '<&"' in "".join(ElementTree.fromstring(convert("flamegraph")).itertext())
    table = list(csv.reader(io.StringIO(convert("csv", "--columns", "all"))))
    assert len(table) == 3 and len({len(row) for row in table}) == 1
    stacks = convert("folded", "--raw-times").splitlines()
    assert sorted(stack.count(";") for stack in stacks) == [0, 1]


def test_control_characters_reach_no_message(work):
    work.compile(work.write("a.c", "int main(void) {}"), "-s", output=HOSTILE)
    dump = f"{HOSTILE}.out"
    for arguments in (["record", "-o", dump, f"./{HOSTILE}"], ["top", f"no{HOSTILE}"],
                      ["symbolize", dump], ["top", "--focus", HOSTILE, dump],
                      ["record", f"./no{HOSTILE}"], [HOSTILE], ["top", f"--{HOSTILE}"]):
        assert "LINE" in harmless(work.fprof(*arguments, status=None, text=False).stderr)


def test_constructors_with_long_parameters_are_not_taken_for_variants(work):
    work.record(work.write("a.cpp", """
        struct a_type_with_a_name_of_more_than_thirty_two_letters {};
        struct V { V(int) {} V(a_type_with_a_name_of_more_than_thirty_two_letters); };
        V::V(a_type_with_a_name_of_more_than_thirty_two_letters) {}
        int main() { V a(1), b(a_type_with_a_name_of_more_than_thirty_two_letters{}); }"""))
    assert set(rows(work)) == {"main", "V::V (a.cpp:3)", "V::V (a.cpp:4)"}
