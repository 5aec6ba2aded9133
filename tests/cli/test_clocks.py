"""Times on each clock, against the program's own measure; and the life of the ticker."""
import os
import signal

import pytest

from support.errand import (calls_of_work, children_of, files_in, go_on, running, state_of,
                            stop, wait_until)
from support.workspace import FPROF

SAMPLED = [FPROF, "record", "--clock", "sampled"]
SOURCES = {"counter": "the CPU's counter", "monotonic": "CLOCK_MONOTONIC"}


def starved_ns(work, *dump):
    """For how long a busy machine kept the ticker waiting, by what the dump admits."""
    said = work.fprof("info", *dump).stdout.partition("starved for ")[2].split("\n")[0]
    for unit, ns in ("ms", 1e6), ("s", 1e9):
        if said.endswith(unit):
            return 1.01 * float(said.removesuffix(unit)) * ns
    assert not said
    return 0


def ticker_of(job):
    """It names itself once it runs, which may be after the program has started."""
    wait_until(lambda: "fprof-ticker" in children_of(job.pid))
    return children_of(job.pid)["fprof-ticker"]


def test_long_sleep_is_timed_within_a_percent(work, errand):
    jobs = {
        (clock, source): work.start(FPROF, "record", "--clock", clock, "-o", clock + source, errand,
                                    "nap=5000", env={"FPROF_CLOCK_SOURCE": source})
        for clock in ("precise", "sampled") for source in SOURCES
    }
    for (clock, source), job in jobs.items():
        measured_ns, dump = int(job.communicate()[0]), clock + source
        profile = work.profile(dump)
        assert profile.document["clock"] == clock
        assert f"from {SOURCES[source]};" in work.fprof("info", dump).stdout
        assert profile.function("nap")["total_ns"] == pytest.approx(
            measured_ns, abs=measured_ns / 100 + starved_ns(work, dump))


@pytest.mark.parametrize("options, tick_ns", [([], 200_000), (["--tick", "20ms"], 20_000_000)])
def test_counts_are_exact_and_long_calls_right_to_a_tick(work, errand, options, tick_ns):
    measured_ns = int(work.run(*SAMPLED, *options, errand, "work=1000000", "nap=300").stdout)
    assert files_in(work) == ["fprof.out"]
    profile = work.profile()
    assert profile.document["resolution_ns"] == tick_ns
    assert profile.paths() == {**calls_of_work(1000000), "main;nap": 1}
    lateness_ns = 5_000_000 + starved_ns(work)
    assert profile.function("nap")["total_ns"] == pytest.approx(measured_ns,
                                                                abs=tick_ns + lateness_ns)


def assert_nap_is_precise(work, output):
    """The nap is far shorter than a tick, so only the precise clock can time it."""
    profile = work.profile("--raw-times")
    assert int(output) * 0.99 <= profile.function("nap")["total_ns"] < int(output) + 200_000_000
    assert profile.calls()["leaf"] == 10
    return profile.warnings


@pytest.mark.parametrize("victim, number", [
    ("ticker", signal.SIGKILL), ("ticker", signal.SIGSTOP), ("record", signal.SIGKILL),
])
def test_lost_ticker_is_reported_and_replaced(work, errand, victim, number):
    with running(work, *SAMPLED, "--tick=300ms", errand, "work=5", "ready", "wait", "work=5",
                 "nap=5") as job:
        os.kill(ticker_of(job) if victim == "ticker" else job.pid, number)
        wait_until(lambda: not (work / "fprof.out.live/ticker").exists())
        output = job.communicate("\n")[0]
    assert "stopped ticking" in assert_nap_is_precise(work, output)
    assert files_in(work) == ["fprof.out"]


def test_frozen_clock_is_noticed_by_the_program(work, errand):
    with running(work, *SAMPLED, errand, "work=5", "ready", "wait", "nap=300", "work=5") as job:
        ticker = ticker_of(job)
        stop(job.pid)
        stop(ticker)
        go_on(job)
        wait_until(lambda: state_of(job.errand) == "Z")
        os.kill(job.pid, signal.SIGCONT)
        assert job.wait() == 0
    profile = work.profile()
    assert profile.calls()["leaf"] == 10
    assert "stopped ticking" in profile.warnings


def test_starved_ticker_is_reported(work, errand):
    with running(work, *SAMPLED, "--tick=20ms", errand, "ready", "wait", "nap=500", "wait") as job:
        ticker = ticker_of(job)
        stop(job.pid)  # or it would take the ticker for lost
        stop(ticker)
        go_on(job)
        job.stdout.readline()
        os.killpg(job.pid, signal.SIGCONT)
        job.communicate("\n")
    assert starved_ns(work) >= 500_000_000
    assert "starved" in work.profile().warnings


def test_child_that_outlives_record_goes_back_to_the_precise_clock(work, errand):
    with running(work, *SAMPLED, "--tick=1s", errand, "work=5", "detach", "ready", "wait", "work=5",
                 "nap=5") as job:
        assert job.wait() == 0
        output = job.communicate("\n")[0]
    assert assert_nap_is_precise(work, output) == ""
    assert files_in(work) == ["fprof.out"]
