"""--time from the end of a run, and by the clock, as a log of the program's own has it."""
from datetime import datetime, timedelta, timezone

import pytest

# The naps keep each mark far from the edges of the windows.
PROGRAM = """
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
__attribute__((no_instrument_function)) static void log_time(void) {
    struct timespec now;
    usleep(30000);
    clock_gettime(CLOCK_REALTIME, &now);
    printf("%ld.%06ld\\n", (long)now.tv_sec, now.tv_nsec / 1000);
    fflush(stdout);
    usleep(30000);
}
void early(void) {}
void middle(void) {}
void late(void) {}
int main(int argc, char **argv) {
    early(), log_time(), middle(), log_time(), usleep(200000), late();
    if (argc > 1)
        abort();
}
"""

LOCAL = timezone(timedelta(hours=5, minutes=30))
ENV = {"TZ": "IST-5:30"}
ELSEWHERE = timezone(timedelta(hours=-8))


@pytest.fixture(scope="module")
def logged(module_work):
    lines = module_work.record(module_work.write("program.c", PROGRAM)).stdout.split()
    return [datetime.fromtimestamp(float(line), LOCAL) for line in lines]


def marks(work, window, **options):
    done = work.fprof("convert", "--to", "csv", "--time", window, env=ENV, **options)
    return [name for name in ("early", "middle", "late") if name in done.stdout], done.stderr


@pytest.mark.parametrize("form, zone", [
    ("%H:%M:%S.%f", LOCAL), (" %H:%M:%S,%f ", LOCAL), ("%I:%M:%S.%f %p", LOCAL),
    ("%F %T.%f", LOCAL), ("%Y/%m/%d %T.%f", LOCAL), ("%d %b %Y %T.%f", LOCAL),
    ("%b %e %T.%f", LOCAL), ("[%a %b %d %T.%f %Y]", LOCAL),
    ("%FT%T.%fZ", timezone.utc), ("%T.%f UTC", timezone.utc), ("%a %F %T.%f000 GMT", timezone.utc),
    ("%FT%T.%f-08:00", ELSEWHERE), ("[%d/%b/%Y:%T.%f %z]", ELSEWHERE), ("%T.%f%z", ELSEWHERE),
], ids=str)
def test_forms_of_logs(module_work, logged, form, zone):
    first, last = (time.astimezone(zone).strftime(form) for time in logged)
    assert marks(module_work, f"{first}..{last}") == (["middle"], "")


def test_open_ends_and_mixed_forms(module_work, logged):
    first, last = logged
    assert marks(module_work, f"..{first:%T.%f}") == (["early"], "")
    assert marks(module_work, f"{last.timestamp()}..") == (["late"], "")
    assert marks(module_work, f"0..@{last.timestamp()}") == (["early", "middle"], "")


def test_a_date_and_a_zone_hold_for_both_ends(module_work, logged):
    first, last = (time.astimezone(ELSEWHERE) for time in logged)
    assert marks(module_work, f"{first:%F %T.%f}..{last:%T.%f %z}") == (["middle"], "")


def test_a_window_around_midnight(module_work, logged):
    # In this zone, midnight comes within a minute before the run or during it.
    minutes = (logged[1].timestamp() // 60 + 720) % 1440 - 720
    zone = timezone(timedelta(minutes=-minutes))
    assert marks(module_work, f"23:58..00:02 {logged[1].astimezone(zone):%z}") == (
        ["early", "middle", "late"], "")


def test_the_wrong_zone_is_pointed_out(module_work, logged):
    first, last = (time.astimezone(timezone.utc) for time in logged)
    found, said = marks(module_work, f"{first:%T.%f}..{last:%T.%f}")
    assert not found and "check its time zone" in said and "+0530" in said


def test_reversed_ends(module_work, logged):
    first, last = logged
    _, said = marks(module_work, f"{last:%T.%f}..{first:%T.%f}", status=1)
    assert "ends before it starts" in said
    assert "earlier time first" in marks(module_work, "-1s..-2s", status=2)[1]


@pytest.mark.parametrize("time", [
    "25:00", "14:61", "14:03:07 CST", "01/02/2026 14:03", "2026-02-30 14:03", "2026-02-03", "-5",
    "14", "140307",
])
def test_what_is_wrong_or_ambiguous_is_refused(work, time):
    assert "14:03:07..14:03:09" in marks(work, f"{time}..", status=2)[1]


@pytest.mark.parametrize("arguments, status", [([], 0), (["crash"], 134)])
def test_from_the_end(work, arguments, status):
    work.record(work.write("program.c", PROGRAM), arguments=arguments, status=status)
    assert marks(work, "-200ms..")[0] == ["late"]
    assert marks(work, "-1h..")[0] == ["early", "middle", "late"]
    assert "late" not in marks(work, "..-200ms")[0] and "early" in marks(work, "..-200ms")[0]
