"""The recorder works beside the program, which never depends on it."""
import os
import random
import signal
import time
from pathlib import Path

import pytest

from support.errand import (SOURCES, calls_of_work, files_in, go_on, running, spools_in, stop,
                            wait_until)
from support.workspace import FPROF

ROUNDS = int(os.environ.get("FPROF_TEST_ROUNDS", 4))


@pytest.fixture(scope="module")
def hot(module_work):
    return module_work.compile(SOURCES / "hot_and_kept.c", "-pthread", output="hot")


def figure_of(path, name):
    (line,) = [line for line in Path(path).read_text().splitlines() if line.startswith(name)]
    return int(line.split()[1])


def test_recorder_writes_the_full_blocks(work, errand):
    """Each of the 40,000 calls of a block takes at least a bit."""
    with running(work, FPROF, "record", errand, "churn=40000", "ready", "wait") as job:
        wait_until(lambda: (work / "fprof.out").stat().st_size > 4000)
        assert figure_of(f"/proc/{job.pid}/io", "wchar") > 4000


def test_thread_writes_its_own_frames_while_the_recorder_is_stopped(work, errand):
    with running(work, FPROF, "record", errand, "ready", "wait", "work=1000000", "ready") as job:
        stop(job.pid)
        go_on(job)
        job.stdout.readline()
        job.send_signal(signal.SIGCONT)
        assert job.wait() == 0
    profile = work.profile()
    assert (profile.paths(), profile.warnings) == (calls_of_work(1000000), "")


@pytest.mark.parametrize("ends_with", [signal.SIGKILL, signal.SIGCONT])
@pytest.mark.parametrize("seed", range(ROUNDS))
def test_stopping_or_killing_the_recorder_loses_and_repeats_nothing(work, hot, seed, ends_with):
    chance = random.Random(seed)
    with running(work, FPROF, "record", "sh", "-c", f"echo $$; exec {hot} threads 100") as job:
        for _ in range(chance.randrange(6)):
            time.sleep(chance.uniform(0, 0.02))
            job.send_signal(signal.SIGSTOP)
            time.sleep(chance.uniform(0, 0.01))
            job.send_signal(signal.SIGCONT)
        time.sleep(chance.uniform(0, 0.05))
        job.send_signal(ends_with)
        assert job.communicate()[0] == "0\n"
    profile = work.profile()
    assert profile.calls() == {"main": 1, "tiny_rare": 500, "kept_thread": 8, "kept_round": 800,
                               "kept_leaf": 800, "tiny_middle": 800000, "tiny_leaf": 800000}
    assert "lost" not in profile.warnings and "missing" not in profile.warnings


def test_spools_of_the_dead_are_swept_while_the_run_goes_on(work, errand):
    script = f"for i in 1 2 3; do {errand} work=5 raise=9; done 2>/dev/null; echo $$; read line"
    with running(work, FPROF, "record", "sh", "-c", script) as job:
        wait_until(lambda: not spools_in(work))
        job.kill()
    assert work.profile().paths() == calls_of_work(15, runs=3)


def test_dump_says_what_a_daemon_died_of(work, errand):
    with running(work, FPROF, "record", "--wait-all", errand, "detach", "work=5", "ready",
                 "wait") as job:
        wait_until(lambda: figure_of(f"/proc/{job.errand}/status", "PPid") == job.pid)
        os.kill(job.errand, signal.SIGUSR1)
        assert job.wait() == 0
    assert "killed by signal 10" in work.fprof("info").stdout


def test_idle_recorder_sleeps(work, errand):
    with running(work, FPROF, "record", errand, "work=5", "ready", "wait") as job:
        (thread,) = [task for task in Path(f"/proc/{job.pid}/task").iterdir()
                     if task.name != str(job.pid)]
        before = figure_of(thread / "status", "voluntary_ctxt_switches")
        start = time.monotonic()
        time.sleep(1)
        wakes = figure_of(thread / "status", "voluntary_ctxt_switches") - before
        assert wakes <= 12 + 3 * (time.monotonic() - start)


def test_hundreds_of_processes_at_once(work):
    source = work.write("many.c", """
        #include <sys/wait.h>
        #include <unistd.h>
        static void leaf(void) {}
        int main(void) {
            int gate[2], ready[2];
            char byte;
            if (pipe(gate) || pipe(ready)) return 1;
            for (int i = 0; i < 200; i++) {
                if (fork()) continue;
                close(gate[1]);
                for (int j = 0; j < (i % 20 ? 1 : 40000); j++) leaf();
                return write(ready[1], "", 1) != 1 || read(gate[0], &byte, 1);
            }
            for (int i = 0; i < 200; i++) if (read(ready[0], &byte, 1) != 1) return 1;
            close(gate[1]);
            while (wait(NULL) > 0) {}
        }""")
    assert work.record(source).stderr == ""
    assert work.profile().calls() == {"main": 1, "leaf": 190 + 10 * 40000}
    assert "fprof.out.live" not in files_in(work)


@pytest.mark.parametrize("change", ["rm game.so", "cp other.so game.so", "mv other.so game.so"])
@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_library_that_changes_during_the_run_keeps_its_names(work, change, build_id):
    for name in "game", "other":
        text = f"static void in_{name}(void) {{}} void tick(void) {{ in_{name}(); }}"
        work.compile(work.write(f"{name}.c", text), "-shared", "-fPIC",
                     f"-Wl,--build-id={build_id}", output=f"{name}.so")
    work.compile(work.write("host.c", """
        #include <dlfcn.h>
        #include <stdio.h>
        int main(void) {
            void *game = dlopen("./game.so", RTLD_NOW);
            ((void (*)(void))dlsym(game, "tick"))();
            dlclose(game);
            puts("0");
            fflush(stdout);
            return getchar() != '\\n';
        }"""), "-ldl")

    def holds_the_library():
        return any(os.path.realpath(fd) == str(work / "game.so")
                   for fd in Path(f"/proc/{job.pid}/fd").iterdir())

    with running(work, FPROF, "record", "./program") as job:
        # The second time, it is not just being read.
        wait_until(lambda: holds_the_library() and not time.sleep(0.2) and holds_the_library())
        work.run("sh", "-c", change)
        assert job.communicate("\n")[1] == ""
    assert work.profile().paths() == {"main": 1, "main;tick": 1, "main;tick;in_game": 1}
