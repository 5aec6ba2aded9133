"""Functions that compilers and linkers have merged, hidden behind stubs, or given long symbols."""
import re

import pytest

from support import frames

AFTER_INLINING = "-finstrument-functions-after-inlining"

TWINS = """
volatile int sink;
{0} __attribute__((noinline)) void rare(void) {{ sink++; }}
{0} __attribute__((noinline)) void often(void) {{ sink++; }}
int main(void) {{ rare(); for (int i = 0; i < 1000; i++) often(); }}
"""


def record_merged(work, source, linker="lld"):
    work.compile(source, "-O2", AFTER_INLINING, "-ffunction-sections", f"-fuse-ld={linker}",
                 "-Wl,--icf=all", compiler="clang", instrument=False)
    work.fprof("record", "./program")


@pytest.mark.parametrize("linker", ["lld", "gold"])
def test_merged_functions_show_all_their_names(work, linker):
    record_merged(work, work.write("main.c", TWINS.format("")), linker)
    (work / "program").unlink()
    assert work.profile().paths() == {"main": 1, "main;rare = often": 1001}


def test_static_functions_that_are_merged(work):
    record_merged(work, work.write("main.c", TWINS.format("static")))
    assert work.profile().paths() == {"main": 1, "main;rare = often": 1001}


def test_each_merged_name_is_a_pattern_and_is_demangled(work):
    record_merged(work, work.write("main.cpp", TWINS.format("")))
    assert work.profile().function("rare() = often()")["calls"] == 1001
    for name in ("rare", "often"):
        assert "rare = often" in work.fprof("top", "--focus", name).stdout


def test_the_variants_of_a_constructor_are_not_merged_functions(work):
    work.record(work.write("main.cpp", "struct A { A(); }; A::A() {} int main() { A a; }"),
                "-fuse-ld=lld")
    assert work.profile("--names", "raw").calls() == {"main": 1, "A::A": 1}
    assert " = " not in work.fprof("top", "--names", "raw").stdout


MULTI = """
volatile int sink;
{} __attribute__((target_clones("sse4.2", "default"))) void multi(void) {{ sink++; }}
int main(void) {{ multi(); multi(); }}
"""


@pytest.mark.parametrize("linkage", ["", "static"])
@pytest.mark.parametrize("flags", [
    [], ["-fno-pie", "-no-pie"], ["-fuse-ld=gold"], ["-fuse-ld=lld"],
    ["-fcf-protection", "-Wl,-z,ibtplt"]], ids=str)
def test_a_function_that_a_resolver_picks(work, linkage, flags):
    """gcc gives the hook the address of a stub, for which there is no symbol."""
    done = work.record(work.write("main.c", MULTI.format(linkage)), *flags)
    paths = {re.sub(r"\.(sse4_2|default)$", "", path): calls
             for path, calls in work.profile().paths().items()}
    assert (paths, done.stderr) == ({"main": 1, "main;multi": 2}, "")


def profile_of_addresses(work, addresses):
    """As if ./program, with the build-id 01020304, had called each."""
    codes = [code for i in range(len(addresses)) for code in (frames.FIRST_ENTRY + i, frames.EXIT)]
    ended = frames.record(frames.PROCESS, frames.pack(1, 100, "program", 0, 2, 0, 0, "", 0))
    (work / "fprof.out").write_bytes(frames.events(codes, addresses, "/program") + ended)
    return work.profile("--sysroot", ".")


REGIONS = """
volatile int sink;
__attribute__((noinline)) void first(void) {
    _Pragma("omp parallel") sink++;
}
__attribute__((noinline)) void second(void) {
    _Pragma("omp parallel") {
        _Pragma("omp parallel") sink--;
    }
}
int main(void) { first(); second(); }
"""


def test_stubs_and_regions_on_aarch64(work):
    source = REGIONS + """
        static void *pick(void) { return first; }
        static void chosen(void) __attribute__((ifunc("pick")));
        void call(void) { chosen(); }"""
    work.compile(work.write("main.c", source), "--target=aarch64-linux-gnu", "-O2", "-fopenmp",
                 "-shared", "-fPIC", "-nostdlib", "-fuse-ld=lld", "-Wl,--build-id=0x01020304",
                 "-Wl,-Bsymbolic", compiler="clang", instrument=False)
    listing = work.run("readelf", "-sSW", "program").stdout
    addresses = re.findall(r"\.iplt +PROGBITS +(\w+)", listing) + re.findall(
        r": (\w+) .* FUNC .*\.omp_outlined", listing)
    profile = profile_of_addresses(work, [int(address, 16) for address in addresses])
    assert sorted(re.sub(r" \d+\]", "]", name) for name in profile.calls()) == [
        "chosen", "first [omp region]", "second [omp region]", "second [omp region]"]


@pytest.mark.parametrize("flags", [[], ["-fno-pie", "-no-pie"]], ids=str)
def test_a_region_of_clang_s_is_one_of_its_function(work, flags):
    work.compile(work.write("main.c", REGIONS), "-O2", "-fopenmp", AFTER_INLINING, *flags,
                 compiler="clang", instrument=False)
    work.fprof("record", "./program", env={"OMP_NUM_THREADS": "3", "OMP_MAX_ACTIVE_LEVELS": "1"})
    calls = [(re.sub(r" \d+\]", "]", name), n) for name, n in work.profile().calls().items()]
    assert sorted(calls) == [("first", 1), ("first [omp region]", 3), ("main", 1), ("second", 1),
                             ("second [omp region]", 3), ("second [omp region]", 3)]


def record_symbol(work, symbol):
    return work.record(work.write("main.c", f"""
        void function(void) __asm__("{symbol}");
        void function(void) {{}}
        int main(void) {{ function(); }}"""))


@pytest.mark.parametrize("parameters", [20, 200])
def test_a_very_long_symbol_is_stored_and_demangled(work, parameters):
    types = [f"t{i:0999}" for i in range(parameters)]
    record_symbol(work, "_Z4work" + "".join(f"1000{name}" for name in types))
    (work / "program").unlink()
    profile = work.profile()
    assert (profile.function("work")["name"], profile.warnings) == (f"work({', '.join(types)})", "")


def test_a_symbol_that_cannot_be_demangled_is_mentioned(work):
    symbol = "_Z4workITz7unknowniEvT_"  # Tz means nothing yet
    assert record_symbol(work, symbol).stderr == ""
    done = work.fprof("top")
    assert symbol in done.stdout
    assert re.search(f"warning: cannot demangle {symbol},", done.stderr)
