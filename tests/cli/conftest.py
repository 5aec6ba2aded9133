"""The builds of errand.c that the tests of recording share."""
import pytest

from support.errand import ERRAND
from support.workspace import FPROF, LINKED


@pytest.fixture(scope="module")
def errand(module_work):
    return module_work.compile(ERRAND, output="errand")


@pytest.fixture(scope="module")
def linked(module_work):
    return module_work.compile(ERRAND, *LINKED, output="linked")


@pytest.fixture(params=["record", "linked"])
def recorder(request, errand, linked):
    """The start of a command that records the errand, in each of the two ways."""
    return [FPROF, "record", errand] if request.param == "record" else [linked]
