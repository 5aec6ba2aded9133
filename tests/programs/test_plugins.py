"""A library is recorded under its own names, however it was loaded and unloaded."""
import pytest

from support.workspace import LIBDIR, ROOT

LOADER = ROOT / "tests/programs/hazards/loader.c"
PLUGIN = """
    #include <setjmp.h>
    static jmp_buf buffer;
    static void NAME(void) { longjmp(buffer, 1); }
    static void after(void) {}
    void run(void) { if (!setjmp(buffer)) NAME(); after(); }
"""
SIMPLE = "static void NAME(void) {} void run(void) { NAME(); }"
HOOKS = """
    __attribute__((no_instrument_function)) void __cyg_profile_func_enter(void *f, void *s) {}
    __attribute__((no_instrument_function)) void __cyg_profile_func_exit(void *f, void *s) {}
"""
STARTED = "__attribute__((constructor)) static void start(void) {}"


@pytest.fixture(scope="module")
def loader(module_work):
    return module_work.compile(LOADER, "-ldl", instrument=False)


def build(work, name, *flags, source=SIMPLE, **options):
    return work.compile(work.write(f"{name}.c", source), "-shared", "-fPIC", f"-DNAME={name}",
                        *flags, output=f"{name}.so", **options)


@pytest.mark.parametrize("how", ["deep", "deep,lazy", "deep,libc"])
@pytest.mark.parametrize("flags", [[], ["-Wl,-z,now,-z,relro", "-fno-plt"]], ids=["plt", "relro"])
def test_deepbind(work, loader, how, flags):
    work.fprof("record", loader, how, build(work, "alpha", *flags, source=PLUGIN + STARTED))
    profile = work.profile()
    assert profile.paths() == {"start": 1, "run": 1, "run;alpha": 1, "run;after": 1}
    assert profile.warnings == ""


@pytest.mark.parametrize("how", ["deep", "namespace", "namespace,lazy"])
@pytest.mark.parametrize("hooks", ["instrumented", "after inlining"])
def test_with_a_dependency(work, loader, how, hooks):
    flags = work.fprof("flags").stdout.split() if hooks == "after inlining" else []
    inner = build(work, "inner", *flags, source="void inner(void) {}", instrument=not flags)
    outer = build(work, "outer", *flags, inner, instrument=not flags,
                  source="void inner(void); void run(void) { inner(); }")
    work.fprof("record", loader, how, outer, outer)
    profile = work.profile()
    assert (profile.paths(), profile.warnings) == ({"run": 2, "run;inner": 2}, "")


@pytest.mark.parametrize("how", ["plain", "deep", "namespace"])
def test_hooks_that_come_with_a_plugin_give_way(work, loader, how):
    tracer = build(work, "tracer", source=HOOKS)
    plugins = build(work, "alpha", source=SIMPLE + HOOKS), build(work, "bravo", tracer)
    work.fprof("record", loader, how, *plugins)
    profile = work.profile()
    assert (profile.calls(), profile.warnings) == ({"run": 2, "alpha": 1, "bravo": 1}, "")


@pytest.mark.parametrize("flag", ["-Wl,-Bsymbolic", "-Wl,--version-script=only_run"])
def test_a_plugin_that_is_linked_to_its_own_hooks_is_named(work, loader, flag):
    work.write("only_run", "{ global: run; local: *; };")
    plugins = build(work, "alpha", flag, source=SIMPLE + HOOKS), build(work, "bravo")
    work.fprof("record", loader, "plain", *plugins)
    (warning,) = work.profile().warnings.splitlines()
    assert "alpha.so has its own hooks" in warning


def test_constructors_in_a_namespace_are_said_to_be_missing(work, loader):
    work.fprof("record", loader, "namespace", build(work, "alpha", source=SIMPLE + STARTED))
    assert "alpha.so: any calls that its constructors made" in work.profile().warnings


@pytest.mark.parametrize("name", ["alpha.so", "$ORIGIN/alpha.so"])
def test_dlmopen_searches_as_for_its_caller(work, name):
    build(work, "alpha")
    work.compile(LOADER, "-ldl", "-Wl,--enable-new-dtags,-rpath,$ORIGIN", instrument=False)
    work.fprof("record", "./program", "namespace", name)
    assert work.profile().calls() == {"run": 1, "alpha": 1}


@pytest.mark.parametrize("how, flags", [
    ("plain", []), ("libc", []), ("deep,libc", []), ("namespace", []), ("plain", ["-nostartfiles"]),
    ("libc", ["-Wl,--build-id=none"]),
])
def test_addresses_that_are_used_again(work, loader, how, flags):
    alpha, bravo = build(work, "alpha", *flags), build(work, "bravo", *flags)
    done = work.fprof("record", loader, how, alpha, bravo, alpha, bravo, bravo, alpha, bravo)
    assert len(set(done.stdout.split())) < 7 and done.stderr == ""
    assert work.profile().calls() == {"run": 7, "alpha": 3, "bravo": 4}


def test_addresses_that_are_used_again_under_the_archive(work):
    wrapped = "setjmp _setjmp __sigsetjmp longjmp _longjmp siglongjmp __longjmp_chk vfork dlclose"
    work.compile(LOADER, *(f"-Wl,--wrap={name}" for name in [*wrapped.split(), "_exit", "_Exit"]),
                 LIBDIR / "libfprof.a", "-ldl")
    work.run("./program", "plain", *[build(work, "alpha"), build(work, "bravo")] * 2)
    assert work.profile().calls() == {"main": 1, "run": 4, "alpha": 2, "bravo": 2}


@pytest.mark.parametrize("call", ["pointer()", "dispatch()"])
def test_a_function_whose_address_a_fixed_program_takes(work, call):
    library = build(work, "events", source="void on_event(void) {} void dispatch(void) { "
                    "on_event(); }")
    source = work.write("main.c", f"""
        void on_event(void), dispatch(void), (*volatile pointer)(void);
        int main(void) {{ pointer = on_event; {call}; }}""")
    work.record(source, "-fno-pie", "-no-pie", library)
    function = work.profile().function("on_event")
    assert function["calls"] == 1 and function["module"].endswith("events.so")


def test_functions_keep_their_ids_while_the_tables_grow(work, loader):
    """Each library is forgotten in the midst of some table's growth."""
    libraries = []
    for count in 130, 135, 260, 270:
        names = [f"f{count}_{i}" for i in range(count)]
        source = "".join(f"static void {name}(void) {{}}" for name in names)
        calls = "".join(f"{name}();" for name in names)
        libraries.append(build(work, f"of{count}", source=f"{source} void run(void) {{{calls}}}"))
    work.fprof("record", loader, "libc", *libraries * 2)
    calls = work.profile().calls()
    assert calls.pop("run") == 8 and len(calls) == 795 and set(calls.values()) == {2}
