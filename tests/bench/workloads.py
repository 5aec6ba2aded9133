"""The programs that are measured, and each way of building them."""
import shlex
from pathlib import Path

SOURCES = shlex.quote(str(Path(__file__).resolve().parent))
INSTRUMENT = "-finstrument-functions"
LIBRARY_HEADERS = "/include/c++/", "-gnu/c++/", "/lib/gcc/"
NOT_LIBRARY = f"{INSTRUMENT}-exclude-file-list={','.join(LIBRARY_HEADERS)}"

JS = f"{SOURCES}/js.c", "/usr/share/duktape/duktape.c", "-I/usr/share/duktape", "-lm"
JSON = f"{SOURCES}/json.cpp", "-pthread"
EIGEN = f"{SOURCES}/eigen.cpp", "-fopenmp", "-DNDEBUG"
# With these, the plain and the instrumented program have the same functions.
CLANG = "clang", "-gdwarf-4", "-fno-optimize-sibling-calls"

RECIPES = {
    "floor.so": ("gcc", "-shared", "-fPIC", f"{SOURCES}/floor.c"),
    "fib": ("gcc", INSTRUMENT, f"{SOURCES}/fib.c"),
    "threads": ("gcc", INSTRUMENT, f"{SOURCES}/threads.c"),
    "stalls": ("gcc", "$(fprof flags gcc)", f"{SOURCES}/stalls.c"),
    # Hooks in every function, the standard library's too: as many calls as there can be.
    "js": ("gcc", INSTRUMENT, *JS),
    "json": ("g++", INSTRUMENT, *JSON),
    # To compare with perf.
    "js-plain": (*CLANG, *JS),
    "js-after-inlining": (*CLANG, f"{INSTRUMENT}-after-inlining", *JS),
    "json-plain": ("g++", "-gdwarf-4", "-fno-ipa-icf", *JSON),
}

# As users build them: js-gcc is the normal build, and js-gcc-hooks has what fprof flags prints.
WORKLOADS = {"js": ("gcc", "clang", JS), "json": ("g++", "clang++", JSON),
             "eigen": ("g++", "clang++", EIGEN)}
for name, (gcc, clang, arguments) in WORKLOADS.items():
    for family, compiler in ("gcc", gcc), ("clang", clang):
        RECIPES[f"{name}-{family}"] = compiler, *arguments
        RECIPES[f"{name}-{family}-hooks"] = compiler, f"$(fprof flags {compiler})", *arguments
    RECIPES[f"{name}-before-inlining"] = gcc, INSTRUMENT, NOT_LIBRARY, *arguments

# uftrace at its fastest. On js it must trace library calls, or longjmp defeats it.
UFTRACE_OPTIONS = {"fib": "--no-libcall", "js": "", "json": "--no-libcall"}
