"""A setting takes the same values as an option of `record` and as a variable."""
import pytest

SETTINGS = {
    ("--max-size", "FPROF_MAX_SIZE"): (["8K", "1.5 GiB", "0", "8192"], ["100", "1K", "0.1", "big"]),
    ("--keep-last", "FPROF_KEEP_LAST"): (["2M", "30s", "5min, 1G"], ["30", "5m", "1s,2s"]),
    ("--toggle-signal", "FPROF_TOGGLE_SIGNAL"): (["usr2", "SIGRTMIN+1"], ["KILL", "0"]),
}


def cases(are_good):
    return [(*names, value) for names, (good, bad) in SETTINGS.items()
            for value in (good if are_good else bad)]


@pytest.mark.parametrize("option, variable, value", cases(are_good=True))
def test_both_take(work, errand, linked, option, variable, value):
    work.fprof("record", option, value, errand)
    assert "ignored" not in work.fprof("record", errand, env={variable: value}).stderr
    assert "ignored" not in work.run(linked, env={variable: value}).stderr


@pytest.mark.parametrize("option, variable, value", cases(are_good=False))
def test_both_refuse_in_the_same_words(work, errand, linked, option, variable, value):
    complaint = work.fprof("record", option, value, errand, status=2).stderr
    wanted = complaint.split(" takes ")[1].split(", not ")[0]
    said = f"fprof: {variable} is ignored: it must be {wanted}, not {value}\n"
    assert work.fprof("record", errand, env={variable: value}).stderr == said
    assert work.run(linked, env={variable: value}).stderr == said


def test_an_option_wins_even_over_a_bad_variable(work):
    done = work.fprof("record", "--max-size", "1M", "printenv", "FPROF_MAX_SIZE",
                      env={"FPROF_MAX_SIZE": "big"})
    assert done.stdout == "1M\n" and "ignored" not in done.stderr
