"""A function and its clones are one function, and a call that goes on in a .part is one call."""
import pytest

from support import hooked, reports


@pytest.mark.parametrize("script, paths", [
    pytest.param("fpg...", {"m;f": 1, "m;f;g": 1}, id="the part is called"),
    pytest.param("f.pg..", {"m;f": 1, "m;f;g": 1}, id="the part is jumped to"),
    pytest.param("i.p.ip..", {"m;f": 2}, id="from another clone"),
    pytest.param("p.p.", {"m;f": 2}, id="the head is inlined"),
    pytest.param("fp..p.", {"m;f": 2}, id="a head that had its part does not jump"),
    pytest.param("f.g.p.", {"m;f": 2, "m;g": 1}, id="something comes between"),
    pytest.param("f.p.p.", {"m;f": 2}, id="only one jump"),
    pytest.param("fpp...", {"m;f": 1, "m;f;f": 1}, id="recursion through an inlined head"),
    pytest.param("fpfp....", {"m;f": 1, "m;f;f": 1}, id="recursion"),
    pytest.param("fgp...", {"m;f": 1, "m;f;g": 1, "m;f;g;f": 1}, id="not straight under it"),
    pytest.param("fi..", {"m;f": 1, "m;f;f": 1}, id="a whole clone is a call"),
    pytest.param("fp-+g...", {"m;f": 1, "m;f;g": 1}, id="across a pause"),
])
def test_calls_of_a_split_function(work, script, paths):
    hooked.record(work, f"m{script}.")
    assert work.profile().paths() == {"m": 1, **paths}


def test_a_jump_makes_one_slice_from_the_head_to_the_end_of_the_part(work):
    hooked.record(work, "mf.pg...")
    assert reports.replay(work) == ["m {", "  f {", "    g", "  } f", "} m"]
    (call,) = [call for call in reports.slices(work) if call.name == "f"]
    assert work.profile("--raw-times").function("f")["max_ns"] == call.duration_ns


@pytest.mark.parametrize("shift", ["", "g", "gg", "ggg"])
def test_jumps_are_found_wherever_frames_and_cores_divide_the_thread(work, shift):
    hooked.record(work, "m" + shift, (1_200_000, "f.p."), "." * len(shift) + ".")
    assert work.profile().calls()["f"] == 1_200_000
