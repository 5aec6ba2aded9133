"""A virtual machine may freeze a core for a tenth of a second, every few seconds. The kernel counts
that as CPU time of whatever was running, and takes no sample of it."""
import re

import pytest

LONGEST_FREEZE_MS = 120
UNTRACED_TIME = re.compile(r"^fprof: warning: about ([\d.]+)ms of CPU time .* no traced calls.*\n",
                           re.M)

# Only for a test that holds samples against clocks. Anywhere else, a second try would hide a race.
retried_after_a_freeze = pytest.mark.flaky(reruns=4)


def without_freezes(stderr):
    """A freeze before a program's first call looks like CPU time with no traced calls."""
    return UNTRACED_TIME.sub(
        lambda warning: "" if float(warning[1]) <= LONGEST_FREEZE_MS else warning[0], stderr)
