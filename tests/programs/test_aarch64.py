"""The runtime is cross-built, the cases run under an emulator, and their dumps are read here."""
import pytest

from support.case import CASES, LEVELS, forbid_core_files
from support.workspace import BUILD, ROOT

pytestmark = pytest.mark.large

TARGET = "aarch64-linux-gnu"
COMPILERS = {".c": f"{TARGET}-gcc", ".cpp": f"{TARGET}-g++"}
PORTABLE = [case for case in CASES if case.source.suffix in COMPILERS
            and not case.stated("native") and not case.stated("only")]


def fetch_zstd(work, root):
    """Unpacks Debian's package, with lists of its own so that the system stays as it is."""
    (work / "lists/partial").mkdir(parents=True)
    settings = {
        "APT::Architecture": "arm64",
        "APT::Architectures": "arm64",
        "Dir::State::Lists": work / "lists",
        "Dir::State::status": work.write("status", ""),
        "Dir::Cache": work.path,
    }
    apt = ["apt-get", *(f"-o{name}={value}" for name, value in settings.items())]
    work.run(*apt, "update", status=None)  # some sources may have nothing for arm64
    work.run(*apt, "download", "libzstd-dev")
    (package,) = work.path.glob("libzstd-dev_*_arm64.deb")
    work.run("dpkg-deb", "--extract", package, root)


@pytest.fixture(scope="module")
def libdir(module_work):
    root = BUILD / "arm64-zstd"
    archive = root / f"usr/lib/{TARGET}/libzstd.a"
    if not archive.exists():
        fetch_zstd(module_work, root)
    module_work.run(
        "cmake", "-S", ROOT, "-B", "build", "-DFPROF_RUNTIME_ONLY=ON", "-DCMAKE_SYSTEM_NAME=Linux",
        "-DCMAKE_SYSTEM_PROCESSOR=aarch64", f"-DCMAKE_C_COMPILER={TARGET}-gcc",
        "-DCMAKE_C_FLAGS=-Werror", f"-DFPROF_zstd_LIBRARY={archive}",
        f"-DFPROF_zstd_INCLUDE_DIR={root}/usr/include")
    module_work.run("cmake", "--build", "build")
    return next(module_work.path.glob("build/lib*/**/libfprof.a")).parent


@pytest.mark.parametrize("level", LEVELS, ids=lambda level: level[1:])
@pytest.mark.parametrize("case", PORTABLE, ids=lambda case: case.name)
def test_case(work, libdir, case, level):
    case.build(work, COMPILERS[case.source.suffix], level,
               f"-L{libdir}", f"-Wl,-rpath,{libdir}", "-lfprof")
    done = work.run("qemu-aarch64", "-L", f"/usr/{TARGET}", "./program", status=case.status,
                    preexec_fn=forbid_core_files, timeout=120)
    case.check(work.profile(), done.stdout)
