"""A function that one run skipped is no change, and neither is its time in its caller."""
import pytest

HELPER = """
#include <unistd.h>
void leaf(void) {}
static void step(void) { usleep(50000); leaf(); }
void work(void) { step(); step(); }
"""
MAIN = "void work(void); int main(void) { work(); }"


def changes(work, *arguments):
    text = work.fprof("diff", *arguments).stdout
    rows = [line.split() for line in text.splitlines()[2:] if not line[0].isalpha()]
    return {row[-1]: row[:-1] for row in rows}, text


@pytest.fixture(scope="module")
def runs(module_work):
    work, main = module_work, module_work.write("main.c", MAIN)
    work.record(main, work.write("helper.c", HELPER), options=["-o", "whole"])
    work.fprof("record", "-o", "skipped", "--skip", "step", "./program")
    work.record(main, work.write("elsewhere.c", "\n" + HELPER), options=["-o", "moved"])
    return work


@pytest.mark.parametrize("dumps", [
    "whole skipped", "skipped whole", "skipped moved", "whole skipped --versus moved whole"])
def test_it_is_hidden_on_both_sides(runs, dumps):
    rows, text = changes(runs, *dumps.split(), "--fail-if", "calls>0")
    assert set(rows) == {"main", "work", "leaf"}
    assert "calls 4 → 4" in text and "skipped in some run: 1 function." in text
    # On both sides work has the time of step, so it cannot have grown from almost none.
    runs.fprof("diff", *dumps.split(), "--fail-if", "self>5000% in work")


def test_a_rule_for_it_cannot_be_judged(runs):
    done = runs.fprof("diff", "whole", "skipped", "--fail-if", "calls>5% in step", status=1)
    assert "was skipped; record with --keep" in done.stderr
