import os
import re
import signal
import time

import pytest

from support import frames, hooked, reports
from support.errand import running, wait_until
from support.puppet import play
from support.reports import nanoseconds
from support.workspace import FPROF, LINKED

# Three workers and main all hang, once main has made so many calls. Each is a random choice, and so
# takes at least a bit in the dump.
HANGING = """
    #include <fprof.h>
    #include <pthread.h>
    #include <stdio.h>
    #include <stdlib.h>
    #include <unistd.h>
    static pthread_barrier_t all;
    void leaf(void) {}
    void twig(void) {}
    void wait_for_work(void) { pthread_barrier_wait(&all); pause(); }
    void *worker(void *unused) { wait_for_work(); return unused; }
    void hang(void) { printf("%d\\n", getpid()); fflush(stdout); pause(); }
    int main(int argc, char **argv) {
        pthread_barrier_init(&all, NULL, 4);
        for (int i = 0; i < 3; i++) {
            pthread_t thread;
            pthread_create(&thread, NULL, worker, NULL);
            usleep(100000);
        }
        pthread_barrier_wait(&all);
        for (long i = atol(argv[1]); i--;)
            rand() % 2 ? leaf() : twig();
        fprof_begin("request");
        hang();
    }"""


@pytest.fixture(scope="module")
def hanging(module_work):
    return module_work.compile(module_work.write("hanging.c", HANGING), "-pthread", *LINKED,
                               output="hanging")


def stacks(work, *arguments, **options):
    """For each group, its heading and {name: how long}, innermost first."""
    groups = []
    for part in work.fprof("stacks", *arguments, **options).stdout.split("\n\n"):
        heading, found, table = re.split(r"( *open for +call, innermost first\n)|\Z", part, 1)
        if found:
            levels = [line.split(None, 1) for line in table.splitlines()]
            groups.append((heading.strip(), {name: age for age, name in levels}))
    return groups


def test_live_threads_are_grouped_and_their_calls_last_until_now(work, hanging):
    with running(work, FPROF, "record", hanging, 0) as job:
        time.sleep(0.5)
        (workers, waiting), (main, hung) = stacks(work)
    assert workers.startswith("3 threads: hanging (") and main.startswith(
        f"thread hanging ({job.errand})")
    assert list(waiting) == ["wait_for_work", "worker"]
    assert list(hung) == ["hang", "request", "main"]
    least, greatest = map(nanoseconds, waiting["wait_for_work"].split(".."))
    assert 500e6 <= least < greatest
    assert 500e6 <= nanoseconds(hung["hang"]) <= nanoseconds(hung["main"]) - 290e6


@pytest.mark.parametrize("options", [[], ["--clock", "sampled"], ["--keep-last", "60s"], None],
                         ids=str)
def test_an_open_call_lasts_until_now_in_every_live_report(work, hanging, options):
    command = [] if options is None else [FPROF, "record", *options]
    with running(work, *command, hanging, 0):
        time.sleep(0.5)
        (call,) = [call for call in reports.slices(work) if call.name == "hang"]
        (line,) = [line for line in work.fprof("replay").stdout.splitlines()
                   if line.endswith(" hang (unfinished)")]
        lengths = {
            "top": int(reports.table(work)["hang"]["total_ns"]),
            "tree": next(b.total_ns for b in reports.tree(work).walk() if b.name == "hang"),
            "json": work.profile().function("hang")["total_ns"],
            "chrome": call.duration_ns,
            "replay": nanoseconds(line.split()[2]),
            "slowest": nanoseconds(re.search(r">(\S+)", work.fprof("slowest", "hang").stdout)[1]),
            "stacks": nanoseconds(stacks(work)[1][1]["hang"]),
        }
    assert min(lengths.values()) >= 499e6, lengths


def test_a_thread_that_was_idle_for_longer_than_what_is_kept(work, hanging):
    with running(work, FPROF, "record", "--keep-last", "1M", hanging, 20000000):
        time.sleep(0.2)
        (_, waiting), (_, hung) = stacks(work)
        assert "--keep-last" in work.fprof("stacks").stderr
    assert nanoseconds(waiting["worker"].split("..")[-1]) >= 500e6
    assert hung["main"][0] == ">" and hung["hang"][0] != ">"


def test_after_a_crash(work):
    play(work, "get_one{ } alpha{ sleep:100000 beta{ beta{ beta{ abort")
    ((heading, levels),) = stacks(work)
    assert heading.endswith("its process was killed by signal 6 (SIGABRT)")
    assert list(levels) == ["beta (3 deep)", "alpha", "main"]
    assert nanoseconds(levels["alpha"]) >= 100e6


def test_a_death_that_nobody_saw_gives_lower_bounds(work, hanging):
    with running(work, hanging, 0) as job:
        os.kill(job.pid, signal.SIGKILL)
        job.wait()
    wait_until(lambda: "was killed" in stacks(work)[0][0])
    assert all(age[0] == ">" for _, levels in stacks(work) for age in levels.values())
    assert "lower bound" in work.fprof("stacks").stdout


def test_after_an_ordinary_end(work):
    play(work, "alpha{ } thread:other beta{ } }")
    assert work.fprof("stacks").stdout == "2 threads have no recorded call open.\n"


def test_filters_apply(work):
    play(work, "alpha{ thread:other beta{ delta{ get_one{ abort")
    for options, names in [
        (["--thread", "other", "--hide", "delta"], ["get_one", "beta"]),
        (["--thread", "other", "--exclude", "delta"], ["beta"]),
        (["--focus", "delta"], ["get_one", "delta"]),
    ]:
        assert [list(levels) for _, levels in stacks(work, *options)] == [names]


def test_at_an_earlier_moment(work):
    play(work, "alpha{ sleep:50000 beta{ sleep:100000 } } delta{ sleep:50000 }")
    starts = {call.name: call.start_ns for call in reports.slices(work)}
    moment = starts["beta"] + 20000000
    for window in f"..{moment}ns", f"{moment - 1000}ns..{moment}ns":
        ((heading, levels),) = stacks(work, "--time", window)
        assert list(levels) == ["beta", "alpha", "main"] and "exited" not in heading
        for name, age in levels.items():
            assert nanoseconds(age) == pytest.approx(moment - starts[name], rel=0.005)


def test_a_span_is_open_from_its_beginning_to_its_end(work):
    play(work, """get_one{ begin:moved sleep:100000 } begin:ended alpha{ end abort""")
    ((_, levels),) = stacks(work)
    assert list(levels) == ["alpha", "moved", "main"] and nanoseconds(levels["moved"]) >= 100e6


def test_a_split_function_is_one_call(work):
    hooked.record(work, "mfpg")
    assert list(stacks(work)[0][1]) == ["g", "f", "m"]


def test_a_deep_stack_is_shortened(work):
    play(work, "alpha{ beta{ " * 500 + "abort")
    lines = work.fprof("stacks").stdout.splitlines()
    assert len(lines) == 2 + 80 + 1 + 20 and lines[82].strip() == "… 901 more"
    assert lines[2].endswith(" beta") and lines[-1].endswith(" main")


def test_it_does_not_read_the_middle_of_a_dump(work):
    hooked.record(work, "m", (3000000, "fg.."), "h")
    dump = bytearray((work / "fprof.out").read_bytes())
    whole = work.fprof("stacks").stdout
    every = frames.split(bytes(dump))
    middle = max(every[len(every) // 3:len(every) // 2], key=lambda frame: len(frame.bytes))
    dump[middle.offset + len(middle.bytes) - 1] ^= 0xff  # in its checksum, far from its head
    (work / "fprof.out").write_bytes(dump)
    assert "damaged" in work.fprof("top").stderr
    assert work.fprof("stacks").stdout == whole
    assert list(stacks(work)[0][1]) == ["h", "m"]


def test_names_stay_text(work):
    play(work, ["thread:\x1b[2J", "begin:\x1b[31m" + "x" * 200, "abort"])
    text = work.fprof("stacks", env={"COLUMNS": "60"}).stdout
    assert "\x1b" not in text and "\\x1b[2J" in text and max(map(len, text.splitlines())) <= 60
