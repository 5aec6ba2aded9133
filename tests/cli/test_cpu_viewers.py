"""Other people's tools find the same sums in a profile with waits and samples."""
import re

import pytest

from support import reports
from support.cpu import BLOCKED, build_known
from support.perfetto import perfetto
from test_viewers import kcachegrind_total

pytestmark = pytest.mark.large


@pytest.fixture(scope="module")
def known(module_work):
    module_work.fprof("record", "--cpu", build_known(module_work), "in_libm", "in_kernel", "sleeps",
                      "untraced_thread")
    module_work.whole = module_work.profile()
    return module_work


def test_kcachegrind(known, work):
    assert kcachegrind_total(known, work) == known.whole.total_ns


@pytest.mark.parametrize("figure, inclusive", [("self_ns", "no"), ("total_ns", "yes")])
def test_callgrind_annotate(known, work, figure, inclusive):
    known.fprof("convert", "-o", "callgrind.out")
    done = work.run("callgrind_annotate", "--threshold=100", "--auto=no", "--show=ns",
                    "--show-percs=no", f"--inclusive={inclusive}", known / "callgrind.out")
    assert done.stderr == ""
    found = {name: int(ns.replace(",", ""))
             for ns, name in re.findall(r"^ *([\d,]+) +\S+:(\S+) \[", done.stdout, re.MULTILINE)}
    for name in BLOCKED, "[kernel]", "without_hooks", "in_libm", "main":
        assert found.get(name, 0) == known.whole.function(name)[figure]


def test_flamegraph_pl(known):
    script = next(path for path in known.run("dpkg", "-L", "libdevel-nytprof-perl").stdout.split()
                  if path.endswith("flamegraph.pl"))
    known.fprof("convert", "-o", "run.folded")
    done = known.run("perl", script, "run.folded")
    total = re.search(r">all \(([\d,]+) samples", done.stdout)[1]
    assert (done.stderr, int(total.replace(",", ""))) == ("", known.whole.total_ns)


def test_pprof(known):
    known.fprof("convert", "-o", "run.pb.gz")
    done = known.run("go", "tool", "pprof", "-top", "-unit=ns", "run.pb.gz",
                     env={"HOME": known.path})
    assert f" of {known.whole.total_ns}ns total" in done.stdout


def test_both_timelines_have_the_waits(known):
    chrome = reports.slices(known)
    assert [s.name for s in reports.slices_of(perfetto(known).events)] == [s.name for s in chrome]
    (sleeps,) = [s for s in chrome if s.name == "sleeps"]
    assert sum(s.duration_ns for s in sleeps.children if s.name == BLOCKED) > 0.99 * 210e6
