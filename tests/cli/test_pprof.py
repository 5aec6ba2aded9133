"""`convert --to pprof`, as the real pprof reads it."""
import gzip
import re

import pytest

from support.puppet import play

SCRIPT = "alpha{ spin:300 beta{ spin:200 } beta{ } } beta{ beta{ plugin{ spin:100 } } }"


def pprof(work, *options):
    done = work.run("go", "tool", "pprof", *options, "run.pb.gz", env={"HOME": work.path})
    assert done.stderr == ""
    return done.stdout


def stacks(work, *options):
    """{"main;outer;leaf": the sample's value}"""
    samples = re.split(r"-+\+-+\n", pprof(work, "-traces", *options))[1:-1]
    found = {}
    for sample in samples:
        value, names = re.fullmatch(r" *(\d+)\S* +(.*)\n", sample, re.S).groups()
        found[";".join(name.strip() for name in reversed(names.split("\n")))] = int(value)
    return {path: value for path, value in found.items() if value}


def test_the_name_of_the_file_tells_the_format(work):
    play(work, SCRIPT).fprof("convert", "-o", "run.pb.gz")
    piped = work.fprof("convert", "--to", "pprof", text=False).stdout
    assert piped == (work / "run.pb.gz").read_bytes()
    assert b"nanoseconds" in gzip.decompress(piped)


@pytest.mark.large
def test_pprof_shows_the_calls_and_the_time_of_each_path(work):
    play(work, SCRIPT).fprof("convert", "-o", "run.pb.gz")
    assert stacks(work, "-sample_index=calls") == {
        "main": 1, "main;alpha": 1, "main;alpha;beta": 2, "main;beta": 1, "main;beta;beta": 1,
        "main;beta;beta;plugin": 1}
    times = stacks(work, "-unit=ns")
    assert times["main;alpha"] > 290000 and times["main;alpha;beta"] > 190000
    assert times == {path: ns for path, ns in work.profile().paths("self_ns").items() if ns}
    assert re.search(r"^File: puppet", pprof(work, "-top"), re.M)
    assert re.search(r"\bplugin \S*plugin\.c:\d", pprof(work, "-top", "-lines"))


@pytest.mark.large
def test_names_arrive_as_they_are(work):
    source = """
        namespace app { template <class T> void put(T) {} }
        int main() { app::put(1), app::put(1.); }"""
    work.record(work.write("names.cpp", source))
    work.fprof("convert", "-o", "run.pb.gz")
    assert stacks(work, "-sample_index=calls") == {"main": 1, "main;app::put": 2}
    work.fprof("convert", "-o", "run.pb.gz", "--names", "full")
    assert set(stacks(work, "-sample_index=calls")) == {
        "main", "main;void app::put<int>(int)", "main;void app::put<double>(double)"}


@pytest.mark.large
def test_deep_recursion_keeps_its_sums_in_a_small_file(work):
    source = "void down(int n) { if (n) down(n - 1); } int main(void) { down(49999); }"
    work.record(work.write("deep.c", source))
    assert "[deeper]" in work.fprof("convert", "-o", "run.pb.gz").stderr
    assert len(gzip.decompress((work / "run.pb.gz").read_bytes())) < 1000000
    assert re.search(r"^ +50000 .* down$", pprof(work, "-top", "-sample_index=calls"), re.M)
