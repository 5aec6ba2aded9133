"""Where names come from: the dump, the very file that ran, or its debug file. Never another."""
import ctypes
import glob
import http.server
import os
import random
import re
import resource
import shutil
import signal
import struct
import subprocess
import threading

import pytest

from support import frames
from support.errand import wait_until
from support.workspace import FPROF, LINKED

SOURCE = """static void {name}(void) {{}}
int main(void) {{ {name}(); }}
"""
NO_BUILD_ID = "-Wl,--build-id=none"
identities = pytest.mark.parametrize("identity", ["-Wl,--build-id", NO_BUILD_ID])


def build(work, *flags, name="first", output="program"):
    """Names of one length give programs of one size, with their functions in the same places."""
    (work / output).parent.mkdir(parents=True, exist_ok=True)
    return work.compile(work.write("main.c", SOURCE.format(name=name)), *flags, output=output)


def record(work, program="./program"):
    work.fprof("record", "--no-names", program)


def move(work, old, new):
    os.renames(work / old, work / new)


def strip_to(work, debug_file, program="program", link=False):
    (work / debug_file).parent.mkdir(parents=True, exist_ok=True)
    work.run("objcopy", "--only-keep-debug", program, debug_file)
    work.run("objcopy", "--strip-all", *([f"--add-gnu-debuglink={debug_file}"] * link), program)


def build_id(work, program="program"):
    return re.search(r"Build ID: (\w+)", work.run("readelf", "-n", program).stdout)[1]


def by_build_id(work, program="program"):
    text = build_id(work, program)
    return f".build-id/{text[:2]}/{text[2:]}.debug"


def assert_named(work, *options):
    profile = work.profile(*options)
    assert {(f["name"], f["file"], f["line"]) for f in profile.functions} == {
        ("first", str(work / "main.c"), 1), ("main", str(work / "main.c"), 2)}
    assert profile.warnings == ""


def assert_unnamed(work, cause, *options):
    profile = work.profile(*options)
    assert [(f["name"], f["file"]) for f in profile.functions] == [
        (f"program+{f['address']}", None) for f in profile.functions]
    assert re.fullmatch(f"fprof: warning: /.*/program {cause}.*--debug-dir.*\n", profile.warnings)


@identities
def test_a_dump_outlives_its_binary(work, identity):
    build(work, identity)
    work.fprof("record", "./program")
    build(work, identity, name="other")
    assert_named(work)
    assert_named(work, "--debug-dir", ".")
    (work / "program").unlink()
    assert_named(work)


@identities
def test_a_rebuilt_binary_gives_no_name(work, identity):
    build(work, identity)
    record(work)
    assert_named(work)
    build(work, identity, name="other")
    assert_unnamed(work, "has changed")
    assert "0 of 2" in work.fprof("symbolize").stderr
    assert_unnamed(work, "has changed")
    (work / "program").unlink()
    assert_unnamed(work, "is missing")


def test_two_builds_at_one_path_keep_their_own_names(work):
    for name in ("first", "other"):
        build(work, name=name)
        work.fprof("record", "-o", name, "./program")
    assert work.profile("first", "other").calls() == {"main": 2, "first": 1, "other": 1}


def test_without_a_build_id_a_copy_must_keep_its_time(work):
    build(work, NO_BUILD_ID)
    record(work)
    move(work, "program", "kept/program")
    assert_named(work, "--debug-dir", "kept")
    seconds = int((work / "kept/program").stat().st_mtime)
    os.utime(work / "kept/program", (seconds, seconds))  # as tar and scp leave it
    assert_named(work, "--debug-dir", "kept")
    os.utime(work / "kept/program", (seconds + 1, seconds + 1))
    assert_unnamed(work, "has changed", "--debug-dir", "kept")


@identities
@pytest.mark.parametrize("debug_file", ["linked.dbg", ".debug/linked.dbg", "far away/linked.dbg"])
def test_a_debug_link_is_followed_unless_it_is_stale(work, identity, debug_file):
    options = ["--debug-dir", "far away"] if "far" in debug_file else []
    build(work, identity)
    strip_to(work, debug_file, link=True)
    record(work)
    assert_named(work, *options)
    build(work, identity, name="other", output="newer")
    strip_to(work, debug_file, "newer")
    assert_unnamed(work, "is stripped", *options)


@identities
def test_a_debug_file_is_not_trusted_for_its_name(work, identity):
    build(work, identity, name="other")
    strip_to(work, "program.debug")
    build(work, identity, "-s")
    record(work)
    assert_unnamed(work, "is stripped")
    assert_unnamed(work, "is stripped", "--debug-dir", ".")


@pytest.mark.parametrize("flags", [[], ["-no-pie"], ["-fuse-ld=lld", "-Wl,--build-id"]], ids=str)
def test_debug_directories_serve_with_or_without_the_binary(work, flags):
    build(work, *flags)
    hashed = by_build_id(work)
    strip_to(work, "held")
    record(work)
    (work / "empty").mkdir()
    for _ in ("stripped", "missing"):
        for place in (hashed, "program.debug", "program", f"{work.path}/program.debug"):
            move(work, "held", f"my symbols/{place}")
            assert_named(work, "--debug-dir", "empty", "--debug-dir", "my symbols/")
            move(work, f"my symbols/{place}", "held")
        move(work, "held", "program.debug")
        assert_named(work)
        move(work, "program.debug", "held")
        (work / "program").unlink(missing_ok=True)


@pytest.mark.parametrize("where", ["itself", "build-id", "link", "link beside"])
def test_a_sysroot_stands_for_the_root_of_another_machine(work, where):
    root = "the board"
    build(work)
    if where != "itself":
        strip_to(work, {"build-id": f"{root}/usr/lib/debug/{by_build_id(work)}",
                        "link": f"{root}/usr/lib/debug/{work.path}/linked.dbg",
                        "link beside": f"{root}/{work.path}/linked.dbg"}[where],
                 link="link" in where)
    record(work)
    move(work, "program", f"{root}/{work.path}/program")
    build(work, name="other")
    assert_named(work, "--sysroot", root)
    assert_named(work, "--sysroot", f"{work / root}/")


@pytest.mark.parametrize("is_whole", [False, True])
def test_a_debug_directory_is_searched_by_build_id_under_any_name(work, is_whole):
    build(work, name="other", output="symbols/older")
    build(work)
    record(work)
    if is_whole:
        move(work, "program", "symbols/1.2/x86 64/app-1.2")
    else:
        strip_to(work, "symbols/1.2/x86 64/app-1.2.sym")
    os.mkfifo(work / "symbols/pipe")
    (work / "symbols/loop").symlink_to(".")
    assert_named(work, "--debug-dir", "symbols")
    (work / "program").unlink(missing_ok=True)
    assert_named(work, "--debug-dir", "symbols")


@pytest.mark.parametrize("target", ["/opt/app", "../" * 30 + "opt/app", "/current/./app"])
def test_links_in_a_sysroot_stay_inside_it(work, target):
    build(work)
    record(work)
    move(work, "program", "root/opt/app")
    (work / "root/current").symlink_to("/opt")
    link = work / f"root/{work.path}/program"
    link.parent.mkdir(parents=True)
    link.symlink_to(target)
    assert_named(work, "--sysroot", "root")
    link.unlink()
    link.symlink_to(work / "program")  # which under the root is the link itself
    assert_unnamed(work, "is missing", "--sysroot", "root")


@pytest.mark.parametrize("target", ["aarch64", "i386", "powerpc64", "riscv64"])
def test_a_file_of_another_architecture(work, target):
    work.compile(work.write("main.c", SOURCE.format(name="first")), f"--target={target}-linux-gnu",
                 "-shared", "-fPIC", "-nostdlib", "-fuse-ld=lld", "-Wl,--build-id=0x01020304",
                 *{"powerpc64": ["-mabi=elfv2"], "riscv64": ["-mno-relax"]}.get(target, []),
                 compiler="clang", instrument=False)
    table = work.run("readelf", "-sW", "program").stdout
    addresses = [int(re.search(rf": (\w+) .* FUNC .* {name}\n", table)[1], 16)
                 for name in ("main", "first")]
    codes = [frames.FIRST_ENTRY, frames.FIRST_ENTRY + 1, frames.EXIT, frames.EXIT]
    ended = frames.record(frames.PROCESS, frames.pack(1, 100, "program", 0, 2, 0, 0, "", 0))
    (work / "fprof.out").write_bytes(frames.events(codes, addresses, "/program") + ended)
    assert_named(work, "--sysroot", ".")


@identities
def test_a_module_opened_by_a_relative_path_with_spaces(work, identity):
    (work / "plug ins").mkdir()
    work.compile(work.write("plug.c", "void plugged(void) {}"), "-shared", "-fPIC", identity,
                 output="plug ins/a b.so")
    work.record(work.write("main.c", """
        #include <dlfcn.h>
        #include <unistd.h>
        int main(void) {
            chdir("plug ins");
            void (*plugged)(void) = dlsym(dlopen("./a b.so", RTLD_NOW), "plugged");
            chdir("/");
            plugged();
        }"""), options=["--no-names"])
    assert work.profile().function("plugged")["module"] == str(work / "plug ins/a b.so")


def test_a_program_that_deletes_itself(work):
    work.compile(work.write("main.c", """#include <unistd.h>
        int main(int argc, char **argv) { return unlink(argv[0]); }"""))
    (work / "kept").mkdir()
    shutil.copy(work / "program", work / "kept")
    work.fprof("record", "--no-names", "./program")
    assert_unnamed(work, "is missing")
    assert work.profile("--debug-dir", "kept").calls() == {"main": 1}


def test_a_program_that_is_deleted_while_it_runs_keeps_its_names(work):
    program = work.compile(work.write("main.c", """#include <stdio.h>
        int main(void) { return getchar() == EOF; }"""))
    with work.start(FPROF, "record", program, stdin=subprocess.PIPE) as run:
        wait_until(lambda: any(os.path.realpath(fd) == str(program)
                               for fd in glob.glob(f"/proc/{run.pid}/fd/*")))
        program.unlink()
        assert run.communicate("\n") == ("", "")
    assert work.profile().calls() == {"main": 1}


def test_source_paths_are_rewritten_by_whole_components(work):
    build(work, f"-ffile-prefix-map={work.path}=/build/app")
    work.fprof("record", "./program")
    for maps, expected in [
        ([], "/build/app/main.c"), (["/build/app=/my src"], "/my src/main.c"),
        (["/build/=/b/"], "/b/app/main.c"), (["/build/ap=/wrong"], "/build/app/main.c"),
        (["/=/root"], "/root/build/app/main.c"), (["/build/app="], "main.c"),
        (["/none=/wrong", "/build=/first", "/build/app=/second"], "/first/app/main.c"),
    ]:
        options = [f"--source-map={pair}" for pair in maps]
        assert work.profile(*options).function("main")["file"] == expected
        assert f") {expected}\n" in work.fprof("convert", "--to", "callgrind", *options).stdout


def test_symbolize_adds_what_better_files_tell(work):
    build(work, *LINKED)
    strip_to(work, "full/program.debug")
    (work / "bare").mkdir()
    work.run("objcopy", "--strip-debug", "full/program.debug", "bare/program.debug")
    work.run("./program")
    recorded = (work / "fprof.out").read_bytes()
    assert "0 of 2" in work.fprof("symbolize").stderr
    assert "2 of 2 functions, 0 with" in work.fprof("symbolize", "--debug-dir", "bare").stderr
    assert work.profile().function("first")["line"] is None
    assert_named(work, "--debug-dir", "full")
    assert "2 of 2 functions, 2 with" in work.fprof("symbolize", "--debug-dir", "full").stderr
    (work / "program").unlink()
    assert_named(work)
    named = (work / "fprof.out").read_bytes()
    assert named.startswith(recorded)
    work.fprof("symbolize", "--debug-dir", "bare")
    assert (work / "fprof.out").read_bytes() == named


def test_symbolize_keeps_a_link_and_the_permissions(work):
    build(work)
    record(work)
    move(work, "fprof.out", "runs/one")
    (work / "runs/one").chmod(0o640)
    (work / "fprof.out").symlink_to("runs/one")
    work.fprof("symbolize")
    (work / "program").unlink()
    assert_named(work, "runs/one")
    assert (work / "fprof.out").is_symlink() and (work / "runs/one").stat().st_mode & 0o777 == 0o640


def test_symbolize_names_a_dump_that_is_cut(work):
    build(work)
    record(work)
    os.truncate(work / "fprof.out", (work / "fprof.out").stat().st_size - 9)
    work.fprof("symbolize")
    (work / "program").unlink()
    assert work.profile().paths() == {"main": 1, "main;first": 1}


@pytest.mark.parametrize("room", [-100, 10])
def test_symbolize_without_room_changes_nothing(work, room):
    build(work)
    record(work)
    before, files = (work / "fprof.out").read_bytes(), set(work.path.iterdir())
    limit = (len(before) + room,) * 2
    done = work.fprof("symbolize", status=1,
                      preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, limit))
    assert "fprof.out" in done.stderr and "too large" in done.stderr
    assert ((work / "fprof.out").read_bytes(), set(work.path.iterdir())) == (before, files)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_symbolize_that_is_interrupted_changes_nothing(work, number):
    build(work)
    record(work)
    before, files = (work / "fprof.out").read_bytes(), set(os.listdir(work.path))
    source = f"int raise(int); int fsync(int fd) {{ return raise({number:d}); }}"
    work.compile(work.write("stop/stop.c", source), "-shared", "-fPIC", instrument=False,
                 output="stop/stop.so")
    work.fprof("symbolize", status=-number,
               env={"LD_PRELOAD": "stop/stop.so", "ASAN_OPTIONS": "verify_asan_link_order=0"})
    assert (work / "fprof.out").read_bytes() == before
    assert number == signal.SIGKILL or set(os.listdir(work.path)) == files | {"stop"}
    work.fprof("symbolize")
    (work / "program").unlink()
    assert_named(work)


def test_symbolize_waits_for_the_program_to_end_however_it_does(work):
    work.compile(work.write("main.c", """#include <stdio.h>
        static void linger(void) { puts("ready"); fflush(stdout); getchar(); }
        int main(void) { linger(); }"""), *LINKED)
    with work.start("./program", stdin=subprocess.PIPE) as program:
        try:
            assert program.stdout.readline() == "ready\n"
            assert "still being written" in work.fprof("symbolize", status=1).stderr
        finally:
            program.kill()
    work.fprof("symbolize")
    (work / "program").unlink()
    assert work.profile().paths() == {"main": 1, "main;linger": 1}


def test_symbolize_refuses_a_pipe_and_a_dump_of_nothing(work):
    work.fprof("record", "true", status=None)
    assert "-finstrument-functions" in work.fprof("symbolize", status=1).stderr
    assert "pipe" in work.fprof("symbolize", "-", status=1, input="").stderr


def test_a_debuginfod_server_is_asked_only_when_it_is_named(work):
    build(work)
    strip_to(work, "served/debug")
    record(work)
    asked = []

    class Server(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n" + (work / "served/debug").read_bytes())

    # A library that ends any process which opens a socket.
    source = "void _exit(int); int socket(int domain, int type, int protocol) { _exit(99); }"
    work.compile(work.write("offline.c", source), "-shared", "-fPIC", instrument=False,
                 output="offline.so")
    offline = {"LD_PRELOAD": "./offline.so", "ASAN_OPTIONS": "verify_asan_link_order=0"}
    work.env.update(DEBUGINFOD_CACHE_PATH=str(work / "cache"), no_proxy="127.0.0.1")
    assert "is stripped" in work.fprof("convert", "--to", "json", env=offline).stderr
    with http.server.HTTPServer(("127.0.0.1", 0), Server) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        work.env["DEBUGINFOD_URLS"] = f"http://127.0.0.1:{server.server_port}"
        try:
            assert_named(work)
            shutil.rmtree(work / "cache")
            work.fprof("convert", "--to", "json", env=offline, status=99)
        finally:
            server.shutdown()
    assert asked == [f"/buildid/{build_id(work)}/debuginfo"]


def is_opened(work, path, *arguments):
    libc, in_open = ctypes.CDLL(None), 0x20
    with open(libc.inotify_init1(os.O_NONBLOCK), "rb", buffering=0) as events:
        assert libc.inotify_add_watch(events.fileno(), bytes(path), in_open) >= 0
        work.fprof(*arguments)
        return bool(events.read(4096))


def test_dwarf_is_read_only_for_an_output_that_shows_it(work):
    build(work, "-gsplit-dwarf")
    (dwarf,) = work.path.glob("*.dwo")
    record(work)
    for arguments in (["top"], ["tree"], ["replay"], ["convert", "--to", "folded"]):
        assert not is_opened(work, dwarf, *arguments)
    assert is_opened(work, dwarf, "convert", "--to", "callgrind")
    work.fprof("symbolize")
    assert not is_opened(work, work / "program", "convert", "--to", "callgrind")


def test_split_dwarf_that_is_gone_leaves_the_line_table(work):
    build(work, "-gsplit-dwarf")
    next(work.path.glob("*.dwo")).unlink()
    record(work)
    assert_named(work)


def section(work, name):
    table = work.run("readelf", "-SW", "program").stdout
    offset, size = re.search(rf"{name} +\w+ +\w+ (\w+) (\w+)", table).groups()
    return int(offset, 16), int(size, 16)


def test_what_is_in_the_place_of_a_module_gets_a_warning(work):
    whole = build(work).read_bytes()
    record(work)
    for content in (b"", b"#!/bin/sh\n", whole[:30], whole[:200], whole[:4096], whole[:-100]):
        (work / "program").write_bytes(content)
        assert_unnamed(work, "(is damaged|is stripped or damaged|has changed)")
    (work / "program").unlink()
    os.mkfifo(work / "program")
    assert not is_opened(work, work / "program", "top")
    assert_unnamed(work, "is damaged")


def test_damaged_dwarf_gets_a_warning_and_leaves_the_names(work):
    content = bytearray(build(work).read_bytes())
    record(work)
    offset, size = section(work, ".debug_info")
    content[offset:offset + size] = b"\xee" * size
    (work / "program").write_bytes(content)
    profile = work.profile()
    assert {(f["name"], f["file"]) for f in profile.functions} == {("main", None), ("first", None)}
    assert re.fullmatch("fprof: warning: .*/program is damaged.*\n", profile.warnings)


@pytest.mark.parametrize("flags", [[], ["-gdwarf-4"], ["-gz"]], ids=str)
def test_no_damage_to_a_module_stops_a_report(work, flags):
    whole, choose = build(work, *flags).read_bytes(), random.Random(4)
    record(work)
    (headers,) = struct.unpack_from("<Q", whole, 0x28)
    targets = [(0, 1000), (headers, len(whole) - headers)] + [
        section(work, name) for name in (".symtab", ".debug_info", ".debug_abbrev", ".debug_line")]
    for _ in range(int(os.environ.get("FPROF_DAMAGE_ROUNDS", 10))):
        for offset, size in targets:
            content = bytearray(whole)
            for _ in range(choose.choice([1, 3, 20])):
                content[offset + choose.randrange(size)] = choose.randrange(256)
            (work / "program").write_bytes(content)
            assert sum(work.profile().calls().values()) == 2
