"""Very deep stacks, very many functions and threads, and very long calls."""
import csv

import pytest

DEEP = """
#include <pthread.h>
static volatile int sink;
static void descend(int depth) { if (depth > 1) descend(depth - 1); sink++; }
static void *run(void *argument) { descend(1000000); return argument; }
int main(void) {
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 128 << 20);
    return pthread_create(&thread, &attributes, run, 0) || pthread_join(thread, 0);
}
"""

# Prints its size in pages after the first threads, and after the last.
SHORT_THREADS = """
#include <pthread.h>
#include <stdio.h>
static void step(void) {}
static void *worker(void *argument) { step(); return argument; }
static void print_size(void) {
    long pages;
    FILE *file = fopen("/proc/self/statm", "r");
    if (fscanf(file, "%ld", &pages) == 1) printf("%ld\\n", pages);
    fclose(file);
}
int main(void) {
    for (int i = 1; i <= 10000; i++) {
        pthread_t thread;
        if (pthread_create(&thread, 0, worker, 0) || pthread_join(thread, 0)) return 1;
        if (i == 100 || i == 10000) print_size();
    }
}
"""

# The functions are made by the assembler, since a compiler takes minutes over so many. Each is one
# word with a name of its own, for which the program calls the hooks itself.
MANY_FUNCTIONS = r"""
#include <signal.h>
__asm__(".pushsection .text\n.macro define\n"
        ".type f\\@, %function\nf\\@: .long 0\n.size f\\@, 4\n.endm\n"
        "functions:\n.rept 100000\ndefine\n.endr\n.popsection");
extern int functions[];
void __cyg_profile_func_enter(void *function, void *site);
void __cyg_profile_func_exit(void *function, void *site);
int main(int argc, char **argv) {
    for (int i = 0; i < 200000; i++) {
        __cyg_profile_func_enter(functions + i % 100000, 0);
        __cyg_profile_func_exit(functions + i % 100000, 0);
    }
    return argc > 1 && raise(SIGKILL);
}
"""

# Prints how long the call took, by its own clock.
LONG_SLEEP = """
#include <stdio.h>
#include <time.h>
#include <unistd.h>
static void sleeper(void) { sleep(5); }
int main(void) {
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    sleeper();
    clock_gettime(CLOCK_MONOTONIC, &end);
    printf("%ld", (end.tv_sec - start.tv_sec) * 1000000000 + end.tv_nsec - start.tv_nsec);
}
"""


@pytest.mark.parametrize("compiler, level", [("gcc", "-O2"), ("clang", "-O0")])
def test_a_million_frames(work, compiler, level):
    work.record(work.write("deep.c", DEEP), level, compiler=compiler)
    top = work.fprof("convert", "--to", "csv")
    rows = {row["name"]: row for row in csv.DictReader(top.stdout.splitlines())}
    assert rows["descend"]["calls"] == "1000000"
    assert int(rows["descend"]["total_ns"]) <= int(rows["run"]["total_ns"])
    assert not top.stderr


@pytest.mark.parametrize("arguments, status", [([], 0), (["die"], 137)])
def test_a_hundred_thousand_functions(work, arguments, status):
    work.record(work.write("many.c", MANY_FUNCTIONS), arguments=arguments, status=status)
    assert work.profile().paths() == {"main": 1, **{f"main;f{i}": 2 for i in range(100000)}}


def test_ten_thousand_short_threads(work):
    done = work.record(work.write("threads.c", SHORT_THREADS), "-O2")
    assert work.profile().paths() == {"main": 1, "main;print_size": 2, "worker": 10000,
                                      "worker;step": 10000}
    assert (work / "fprof.out").stat().st_size <= 4_000_000
    early_pages, late_pages = map(int, done.stdout.split())
    assert late_pages < 2 * early_pages  # state for each thread would make it a hundredfold


def test_a_call_that_outlasts_32_bits_of_ticks(work):
    program = work.compile(work.write("sleep.c", LONG_SLEEP))
    clocks = {"default": {}, "monotonic": {"FPROF_CLOCK_SOURCE": "monotonic"}}
    runs = {name: work.start("fprof", "record", "-o", name, program, env=env)
            for name, env in clocks.items()}
    for name, run in runs.items():
        measured_ns = int(run.communicate()[0])
        assert 0.99 * 5e9 <= work.profile(name).function("sleeper")["self_ns"] <= 1.01 * measured_ns
