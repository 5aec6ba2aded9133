"""What is installed, in a prefix that has moved or from the .deb, and pkg-config's flags."""
import re
import shlex

import pytest

from support.installing import files_under, install, library_folder, recorded_paths
from support.workspace import BUILD, ROOT

PLAIN = "void leaf(void) {} int main(void) { leaf(); }"

# Without the wrappers, leaf would land under jump, or with clang under raise.
JUMPS = """
#include <csetjmp>
#include <fprof.h>
jmp_buf buffer;
void jump() { longjmp(buffer, 1); }
void raise() { throw 1; }
void leaf() {}
int main() {
    if (!setjmp(buffer))
        jump();
    leaf();
    try { raise(); } catch (int) {}
    FPROF_SCOPE("span");
    leaf();
}
"""
JUMPS_PATHS = dict.fromkeys(
    ["main", "main;jump", "main;leaf", "main;raise", "main;span", "main;span;leaf"], 1)


@pytest.fixture(scope="module")
def prefix(module_work):
    install(module_work, module_work / "first")
    return (module_work / "first").rename(module_work / "moved here")


@pytest.fixture
def user(work, prefix):
    work.env["PKG_CONFIG_PATH"] = str(library_folder(prefix) / "pkgconfig")
    work.env["LD_LIBRARY_PATH"] = str(library_folder(prefix))
    return work


def pkg_config(work, *options):
    return shlex.split(work.run("pkg-config", *options, "fprof").stdout)


def test_destdir_gets_everything_and_nothing_else(work):
    install(work, "/opt/fprof", env={"DESTDIR": work / "stage"})
    prefix = work / "stage/opt/fprof"
    lib = library_folder(prefix).relative_to(prefix)
    assert {name for name in files_under(prefix) if "/cmake/fprof/" not in name} == {
        "bin/fprof", "include/fprof.h", f"{lib}/libfprof.so", f"{lib}/libfprof.so.1",
        f"{lib}/libfprof_anchor.o", f"{lib}/libfprof.a", f"{lib}/fprof/libfprof.so.1",
        f"{lib}/libfprof_hooks.o",
        f"{lib}/pkgconfig/fprof.pc", "share/man/man1/fprof.1", "share/man/man3/fprof.3",
        "share/bash-completion/completions/fprof", "share/fish/vendor_completions.d/fprof.fish",
        "share/zsh/site-functions/_fprof", "share/zsh/vendor-completions/_fprof"}


def test_no_installed_text_names_the_checkout_or_the_prefix(prefix):
    for name in files_under(prefix):
        content = (prefix / name).read_bytes()
        for path in (ROOT, BUILD, prefix.with_name("first")):
            assert b"\0" in content or bytes(path) not in content, name


def test_a_moved_prefix_records_with_its_own_runtime(work, prefix):
    (work / "link").symlink_to(prefix / "bin/fprof")
    work.compile(work.write("plain.c", PLAIN))
    assert recorded_paths(work, "./link", "./program") == {"main": 1, "main;leaf": 1}
    maps = work.run("./link", "record", "cat", "/proc/self/maps").stdout
    assert set(re.findall(r"/.*libfprof.*", maps)) == {f"{library_folder(prefix)}/libfprof.so.1"}


def test_man_finds_the_pages(work, prefix):
    for section in "13":
        found = work.run("man", "-M", prefix / "share/man", "-w", section, "fprof").stdout
        assert found == f"{prefix}/share/man/man{section}/fprof.{section}\n"


def test_the_runtime_has_a_soname_and_versions_and_needs_only_libc(work, prefix):
    facts = work.run("readelf", "-W", "-d", "--dyn-syms", library_folder(prefix) / "libfprof.so.1")
    assert "soname: [libfprof.so.1]" in facts.stdout
    assert re.findall(r"Shared library: \[(?!ld-)(.*)\]", facts.stdout) == ["libc.so.6"]
    assert set(re.findall(r" fprof_\w+(\S*)", facts.stdout)) == {"@@FPROF_1"}


def test_ldconfig_has_no_complaint(work, prefix):
    assert work.run("/sbin/ldconfig", "-n", "-X", library_folder(prefix)).stderr == ""


@pytest.mark.parametrize("is_first", [True, False])
@pytest.mark.parametrize("compiler, flags", [
    ("g++", ""), ("g++", "-static"), ("g++", "-flto"), ("g++", "-static-pie -flto"),
    ("g++", "-fuse-ld=gold"), ("clang++", "-fuse-ld=lld"), ("clang++", "-static -fuse-ld=lld"),
])
def test_pkg_config_flags_work_anywhere_on_the_line(user, compiler, flags, is_first):
    ours = pkg_config(user, "--cflags", "--libs", *(["--static"] if "-static" in flags else []))
    source = user.write("jumps.cpp", JUMPS)
    user.run(compiler, "-finstrument-functions", *flags.split(), "-o", "program",
             *([*ours, source] if is_first else [source, *ours]))
    user.run("./program")
    assert user.profile().paths() == JUMPS_PATHS


@pytest.mark.parametrize(
    "options, flags", [([], []), (["--static"], ["-static"]), (["--static"], [])])
def test_a_c_program_that_never_names_the_runtime_keeps_it(user, options, flags):
    user.run("gcc", "-finstrument-functions", "-Wl,--as-needed", *flags,
             *pkg_config(user, "--libs", *options), user.write("plain.c", PLAIN))
    user.run("./a.out")
    assert user.profile().paths() == {"main": 1, "main;leaf": 1}


def test_pkg_config_wraps_all_that_the_archive_has_a_wrapper_for(user, prefix):
    symbols = user.run("nm", library_folder(prefix) / "libfprof.a").stdout
    flags = " ".join(pkg_config(user, "--static", "--libs"))
    assert set(re.findall(r"--wrap=(\w+)", flags)) == set(re.findall(r" T __wrap_(\w+)", symbols))


def test_the_deb_works_and_names_its_dependencies(work):
    work.run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", work.path)
    (deb,) = work.path.glob("fprof_*.deb")
    depends = work.run("dpkg-deb", "--field", deb, "Depends").stdout
    assert {re.sub(r"t64| \(.*", "", package) for package in depends.strip().split(", ")} == {
        "libc6", "libdw1", "libelf1", "libncursesw6", "libtinfo6", "zlib1g"}
    work.run("dpkg-deb", "--extract", deb, "root")
    work.compile(work.write("plain.c", PLAIN))
    assert recorded_paths(work, "root/usr/bin/fprof", "./program") == {"main": 1, "main;leaf": 1}
