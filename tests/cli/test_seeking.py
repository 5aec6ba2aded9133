"""--time and replay --tail read few frames, and give what reading every frame gives."""
import json
import random

import pytest

from support import frames
from support.workspace import LINKED

SOURCE = r"""
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>
#include "fprof.h"
static void leaf(void) {}
static void branch(int depth) { leaf(); if (depth) { branch(depth - 1); branch(depth / 2); } }
static void begin_request(void) { fprof_begin("request"); }
static void request(int n) { begin_request(); branch(10 + n % 30); fprof_end(); }
static void phase(int requests) { for (int n = 0; n < requests; n++) request(n); }
static ucontext_t home, away;
static void turn(void) { branch(60); swapcontext(&away, &home); }
static void task(void) { for (;;) turn(); }
static void switching(void) {
    getcontext(&away);
    away.uc_stack = (stack_t){.ss_sp = malloc(1 << 20), .ss_size = 1 << 20};
    makecontext(&away, task, 0);
    for (int i = 0; i < 10; i++) swapcontext(&home, &away);
}
static void paused(void) { fprof_stop(); branch(9); fprof_start(); phase(100); }
static void *worker(void *unused) { phase(400); fprof_flush(); phase(400); return unused; }
static void forking(void) { if (fork() == 0) { phase(500); exit(0); } wait(NULL); }
static void crash(void) { phase(300); raise(SIGKILL); }
int main(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, worker, NULL);
    phase(300); switching(); paused(); forking();
    pthread_join(thread, NULL);
    fprof_begin("last");
    crash();
}
"""


@pytest.fixture(scope="module")
def dumps(module_work):
    """whole.fprof is the same run in the first release's form, which cannot be seeked in."""
    work = module_work
    work.record(work.write("scenes.c", SOURCE), "-pthread", *LINKED, status=137)
    parts = frames.split((work / "fprof.out").read_bytes())
    (work / "whole.fprof").write_bytes(b"".join(frames.without_lows(part) for part in parts))
    return work, parts


def both(work, *arguments):
    done = [work.fprof(*arguments, dump) for dump in ("fprof.out", "whole.fprof")]
    assert [d.stderr for d in done] == ["", ""]
    return [d.stdout for d in done]


def length_us(work):
    trace = json.loads(work.fprof("convert", "--to", "chrome", "--min-duration", "1ms").stdout)
    events = trace["traceEvents"] if isinstance(trace, dict) else trace
    return int(max(event.get("ts", 0) + event.get("dur", 0) for event in events))


def test_a_window_is_the_same(dumps):
    work, _ = dumps
    end, choose = length_us(work), random.Random(1)
    for start in [end - 2000, *(choose.randrange(end - 2000) for _ in range(12))]:
        window = "--time", f"{start}us..{start + 1000}us"
        for command in (("convert", "--to", "json", "--raw-times"), ("replay",)):
            sought, whole = both(work, *command, *window)
            assert sought == whole and ("main" in sought or "task" in sought)


@pytest.mark.parametrize("options", [
    ("1",), ("20",), ("70000",), ("5", "--hide", "leaf"), ("3", "--min-duration", "2ms")])
def test_a_tail_is_the_same(dumps, options):
    sought, whole = both(dumps[0], "replay", "--tail", *options)
    assert sought == whole and "crash" in sought


def test_few_frames_are_read(work):
    source = """static void leaf(void) {}
                static void loop(void) { for (int i = 0; i < 10000000; i++) leaf(); }
                int main(void) { loop(); }"""
    work.record(work.write("loop.c", source))
    data = (work / "fprof.out").read_bytes()
    parts = [part for part in frames.split(data) if part.kind == frames.EVENTS]
    assert len(parts) > 300
    # Damage to a body shows only when its frame is inflated.
    damaged = bytearray(data)
    for part in parts[5:-40]:
        if len(part.body) > 2048:
            damaged[part.offset + len(part.bytes) - 1] ^= 1
    (work / "damaged.fprof").write_bytes(damaged)
    assert "damaged at" in work.fprof("top", "damaged.fprof").stderr
    for arguments in (("replay", "--tail", "20"), ("tree", "--time", "-100us..")):
        done = work.fprof(*arguments, "damaged.fprof")
        assert done.stderr == "" and done.stdout == work.fprof(*arguments).stdout
