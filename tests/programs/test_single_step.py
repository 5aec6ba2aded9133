"""A signal may arrive at any instruction of a hook."""
from pathlib import Path

import pytest

from support.case import AFTER_INLINING
from support.workspace import LINKED

# The options of `record`, the environment, and the program's last arguments.
MODES = {
    "precise": ([], {}, []),
    "monotonic": ([], {"FPROF_CLOCK_SOURCE": "monotonic"}, []),
    "sampled": (["--clock", "sampled"], {}, []),
    "paused": ([], {}, ["paused"]),
}
FEWEST_INSTRUCTIONS = 40  # of a call with both hooks


@pytest.fixture(scope="module", params=["functions", "gcc"])
def program(module_work, request):
    source = Path(__file__).with_name("single_step.c")
    flags = ["-finstrument-functions"]
    if request.param == "gcc":
        flags = [*AFTER_INLINING["-O2+after"], *module_work.fprof("flags", "gcc").stdout.split()]
    return module_work.compile(source, "-O2", "-D_GNU_SOURCE", "-Wl,-z,now", *flags, *LINKED,
                               instrument=False)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("handler", ["return", "flush", "restart", "jump", "blind_jump"])
def test_a_signal_at_every_instruction(work, program, handler, mode):
    options, env, arguments = MODES[mode]
    done = work.fprof("record", *options, "--", program, handler, *arguments, env=env)
    rounds, bodies, steps = map(int, done.stdout.split())
    profile = work.profile()
    paths, calls = profile.paths(), profile.calls()

    assert rounds > FEWEST_INSTRUCTIONS
    assert "repaired" not in profile.warnings and "lost" not in profile.warnings
    assert paths["host;probe"] == calls["probe"] == rounds
    if mode == "paused":
        if handler == "restart":
            assert paths.pop("host;handler;step") + paths.pop("host;target;handler;step") == steps
        assert {path: n for path, n in paths.items() if n} == {"target": 1, "host;probe": rounds}
        return

    assert paths["host"] == rounds
    if "jump" in handler:
        # Some jumps come after the call is recorded and before its body has run.
        assert bodies < calls["target"] < rounds + 1
    else:
        assert bodies == calls["target"] == rounds + 1
    expected = {"target", "host", "host;target", "host;probe"}
    if handler != "blind_jump":
        assert (calls["handler"], calls["step"]) == (rounds, steps)
        expected |= {f"{caller};{callee}" for caller in ("host", "host;target")
                     for callee in ("handler", "handler;step")}
    assert set(paths) == expected
