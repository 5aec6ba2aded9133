"""Dumps that lack something, by accident or on purpose, and files that are no dumps."""
import subprocess

import pytest

from support import frames
from support.frames import EXIT, FIRST_ENTRY, pack
from support.workspace import LINKED

SOURCE = """
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>
static void leaf(void) {}
static void *brief(void *unused) { leaf(); return unused; }
static void *busy(void *unused) { for (int i = 0; i < 80000; i++) leaf(); return unused; }
int main(int argc, char **argv) {
    pthread_t thread;
    pthread_create(&thread, NULL, brief, NULL); pthread_join(thread, NULL);
    pthread_create(&thread, NULL, busy, NULL); pthread_join(thread, NULL);
    if (fork() == 0) { leaf(); _exit(0); }
    wait(NULL);
    if (argc > 1) raise(SIGKILL);
}
"""


@pytest.fixture(scope="module", params=["recorded", "killed", "linked"])
def parts(module_work, request):
    work = module_work
    work.compile(work.write("family.c", SOURCE), "-pthread", *LINKED)
    if request.param == "linked":
        work.run("./program")
    else:
        killed = request.param == "killed"
        work.fprof("record", "./program", *["die"] * killed, status=137 * killed)
    return frames.split((work / "fprof.out").read_bytes())


def read(work, *pieces, options=()):
    (work / "fprof.out").write_bytes(b"".join(pieces))
    return work.profile(*options)


def test_a_dump_that_lacks_any_one_frame_says_so(work, parts):
    data = [part.bytes for part in parts]
    assert read(work, *data).warnings == ""
    assert sum(part.kind == frames.EVENTS for part in parts) >= 6
    for i, part in enumerate(parts):
        warnings = read(work, *data[:i], *data[i + 1:]).warnings
        assert any(word in warnings for word in ("lacks", "incomplete", "lost")), (i, part.kind)


@pytest.mark.parametrize("kept", [1, 4, 9, 40, -1])
def test_a_torn_frame_that_was_written_again_is_no_loss(work, parts, kept):
    data = [part.bytes for part in parts]
    i = max(range(len(parts)), key=lambda n: parts[n].entries())
    mended = read(work, *data[:i], data[i][:kept], *data[i:])
    assert (mended.calls()["leaf"], mended.warnings) == (80002, "")
    torn = read(work, *data[:i], data[i][:kept], *data[i + 1:])
    assert torn.calls()["leaf"] < 80002 and f"offset {parts[i].offset}:" in torn.warnings


@pytest.mark.parametrize("command, cause", [
    ("gzip", "gzip; read it through zcat"), ("xz", "xz; read it through xzcat"),
    ("bzip2", "bzip2; read it through bzcat"), ("zstd", "zstd; read it through zstdcat"),
    ("zstd -d", "decompressed")])
def test_a_dump_that_was_repacked_is_refused_with_the_cause(work, command, cause):
    data = frames.events([FIRST_ENTRY, EXIT], [1]) + frames.names({1: "f"})
    (work / "packed").write_bytes(subprocess.check_output(command.split(), input=data))
    assert cause in work.fprof("top", "packed", status=1).stderr
    assert cause in work.run("sh", "-c", "cat packed | fprof top -", status=1).stderr
    if "through" in cause:
        assert " f\n" in work.run("sh", "-c", f"{cause.split()[-1]} < packed | fprof top -").stdout


YEAR_NS = 365 * 86400 * 10**9
MAIN, WAIT, LEAF = range(FIRST_ENTRY, FIRST_ENTRY + 3)
NAMES = frames.names({1: "main", 2: "wait", 3: "leaf"})
RUN = frames.record(frames.RUN, pack(1, 0, 0, 0, 0, 0, 0, 0, "host", "program"))
ENDED = frames.record(frames.PROCESS, pack(1, 100, "program", 1, 2, 0, 0, "program", 0))


def events(codes, **facts):
    return frames.events(codes, [1, 2, 3], **facts)


def dropped(before_ns):
    return frames.record(frames.DROPPED, pack(before_ns), version=2)


@pytest.mark.parametrize("gap_ns", [1 << 32, 1 << 48, 3 * YEAR_NS, 100 * YEAR_NS])
@pytest.mark.parametrize("options", [(), ("--raw-times",), ("--time", "0ns..")])
def test_a_very_long_gap_keeps_its_length(work, gap_ns, options):
    after = events([EXIT, EXIT], first_event=2, depth=2, stack=[MAIN, WAIT], start_ns=1002 + gap_ns)
    profile = read(work, events([MAIN, WAIT]), after, NAMES, ENDED, options=options)
    assert profile.paths("total_ns") == {"main": gap_ns + 3, "main;wait": gap_ns + 1}
    assert profile.function("wait")["max_ns"] == gap_ns + 1 and profile.warnings == ""


def test_what_keep_last_let_go_is_no_loss(work):
    """The busy thread's events are at 5001 to 5008, and all before 5004 is to be left out."""
    busy = events([LEAF, EXIT] * 3 + [EXIT, EXIT], first_event=900, depth=2, stack=[MAIN, WAIT],
                  start_ns=5000)
    stale = events([LEAF, EXIT], first_event=10, depth=1, stack=[MAIN], start_ns=2000)
    idle = events([WAIT], thread=2, alive_ns=8004)
    profile = read(work, RUN, stale, idle, busy, dropped(5004), NAMES, ENDED)
    assert profile.paths() == {"main": 0, "main;wait": 0, "main;wait;leaf": 1, "wait": 0}
    assert profile.paths("total_ns") == {
        "main": 4, "main;wait": 3, "main;wait;leaf": 1, "wait": 4000}
    assert not any(word in profile.warnings for word in ("lost", "incomplete", "damaged"))


def test_a_loss_after_what_keep_last_let_go_is_still_one(work):
    first = events([LEAF, EXIT], first_event=10, depth=1, stack=[MAIN], start_ns=5000)
    later = events([EXIT], first_event=52, depth=1, stack=[MAIN], start_ns=9000000)
    assert "about 20 calls lost" in read(work, RUN, dropped(5000), first, later, ENDED).warnings


@pytest.mark.parametrize("copied_ms, calls, is_lost", [(7, 1, False), (9, 2, True)])
def test_a_frame_that_overtook_another_into_a_snapshot_is_no_loss(work, copied_ms, calls, is_lost):
    running = pack(1, 100, "program", 1, 7, copied_ms, 0, "program", 0)
    later = events([LEAF, EXIT], first_event=40, start_ns=8000000)
    profile = read(work, events([LEAF, EXIT]), later, NAMES, frames.record(frames.PROCESS, running))
    assert (profile.calls()["leaf"], "lost" in profile.warnings) == (calls, is_lost)


def test_frames_twice_and_backwards_cost_no_more_than_their_size(work):
    count = 20000
    pieces = [events([LEAF, EXIT], first_event=2 * n) for n in reversed(range(count))]
    profile = read(work, *pieces, *pieces, NAMES, ENDED)
    assert (profile.calls(), profile.warnings) == ({"leaf": count}, "")
